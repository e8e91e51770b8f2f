//! A receiver's handle. Every rule is here or in a child module: tiers, caps, limits and confirmation.

mod browse;
mod exchange;
mod inspect;
mod player;
mod status;
mod zones;

use std::sync::{Arc, atomic::AtomicBool};

use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, watch},
    time::Instant,
};

pub use browse::{Listing, Service, Tuning};
pub use player::{NowPlaying, PlaybackAction};
pub use status::{Status, ZoneStatus};

use super::{
    Timing,
    actor::Actor,
    state::{Link, State},
    wire::codes::Control,
};
use crate::{
    config::{ReceiverConfig, Zone},
    device::{Call, Effect, Failure, Name, PowerLimit, Queue, Vigil, actor::Outbox, text},
};

/// What all handles to one actor share, and what outlives a reload.
pub struct Shared {
    pub config: watch::Sender<ReceiverConfig>,
    timing: Timing,
    on_demand: bool,
    vigil: Vigil,
    outbox: Outbox<Actor>,
    state: watch::Receiver<State>,
    pub queue: Queue,
    /// One for each zone, held from a change until it is confirmed, so that each call sees its own.
    turns: [Mutex<PowerLimit>; 3],
    /// Held for a whole walk, since the menu position is shared (O-MENU-SHARED).
    menu: Mutex<()>,
    /// For each zone with a power-on under way, how long that may take. It outlives a call that is cancelled.
    coming_on: [watch::Sender<Option<Instant>>; 3],
    /// The zones that last refused to come on.
    unusable: [AtomicBool; 3],
}

impl Shared {
    pub fn new(
        config: ReceiverConfig,
        timing: Timing,
        on_demand: bool,
        vigil: Vigil,
        outbox: Outbox<Actor>,
        state: watch::Receiver<State>,
    ) -> Self {
        let config = watch::Sender::new(config);
        Self {
            config,
            timing,
            on_demand,
            vigil,
            outbox,
            state,
            queue: Queue::default(),
            turns: Default::default(),
            menu: Mutex::default(),
            coming_on: Default::default(),
            unusable: Default::default(),
        }
    }

    /// A receiver that is idle or backing off must still be watched when something is woken.
    pub async fn connect_for_vigils(&self) {
        let mut beginnings = self.vigil.beginnings();
        while beginnings.changed().await.is_ok() {
            self.outbox.connect(None).await;
        }
    }
}

#[derive(Clone)]
pub struct Receiver {
    pub config: ReceiverConfig,
    pub(super) shared: Arc<Shared>,
}

impl Receiver {
    pub fn name(&self) -> &Name {
        &self.config.name
    }

    /// Such as "Rack" or "Rack zone2".
    pub fn place(&self, zone: Zone) -> String {
        if zone == Zone::Main { self.name().to_string() } else { format!("{} {}", self.name(), zone.name()) }
    }

    fn timing(&self) -> &Timing {
        &self.shared.timing
    }

    fn state(&self) -> watch::Ref<'_, State> {
        self.shared.state.borrow()
    }

    /// The start of every command: the caller's tier, a place in the queue, and a connection.
    async fn admit(&self, effect: Effect, call: &Call) -> Result<OwnedSemaphorePermit, Failure> {
        call.allow(effect, self.name())?;
        let place = self.shared.queue.join(self.name())?;
        if self.state().link != Link::Online {
            self.shared.outbox.connect(None).await;
        }
        if self.state().link == Link::Online { Ok(place) } else { Err(self.lost()) }
    }

    async fn admit_to(&self, zone: Zone, effect: Effect, call: &Call) -> Result<OwnedSemaphorePermit, Failure> {
        let place = self.admit(effect, call).await?;
        let state = self.state();
        if state.has_zone(zone) {
            return Ok(place);
        }
        Err(Failure(format!(
            "{} has no {}. Its zones: {}.",
            self.name(),
            zone.name(),
            text::list(state.zones().map(Zone::name))
        )))
    }

    /// Queries are answered in standby, and setters dropped or half taken (O-STANDBY-SILENT).
    async fn require_on(&self, zone: Zone, call: &Call) -> Result<(), Failure> {
        if self.state().zone(zone).is_on() != Some(true) {
            self.query(Control::Power.code(zone), call).await?;
        }
        if self.state().zone(zone).is_on() == Some(true) {
            return Ok(());
        }
        Err(Failure(format!("{} is in standby. Turn it on first.", self.place(zone))))
    }

    fn lost(&self) -> Failure {
        Failure(match self.state().link {
            Link::Down(trouble) => trouble.explain(self.name()),
            _ => format!("The connection to {} was lost. Check its status before trying again.", self.name()),
        })
    }
}
