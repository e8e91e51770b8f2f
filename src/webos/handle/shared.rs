//! What all handles to one actor share, and what outlives a reload: its channels and the turns that calls take.

use std::sync::atomic::AtomicBool;

use serde_json::Value;
use tokio::{
    sync::{Mutex, mpsc, oneshot, watch},
    time::timeout,
};

use super::{finder::Finder, keys::Keypad};
use crate::{
    config::Learned,
    device::{Call, LanAddr, PowerLimit, Queue},
    webos::{
        Timing,
        actor::{Answer, Binding, Command, Order, RequestError},
        link::Route,
        state::State,
    },
};

pub struct Shared {
    pub(super) binding: Binding,
    pub(super) timing: Timing,
    commands: mpsc::Sender<Command>,
    pub(super) state: watch::Receiver<State>,
    pub queue: Queue,
    /// Held for a whole wake or power-off, so that one waits for the other.
    pub(super) power: Mutex<PowerLimit>,
    /// Held from a change of sound until it is confirmed, so that each call sees its own.
    pub(super) sound: Mutex<()>,
    /// Held while keys or text are under way.
    pub(super) keypad: Mutex<Keypad>,
    /// The screen was darkened by webOS 4's call, which the power state does not show.
    pub(super) darkened_unseen: AtomicBool,
    pub(super) finder: Mutex<Finder>,
    /// The configured addresses of all TVs, which a search leaves alone.
    pub(super) configured: watch::Receiver<Vec<LanAddr>>,
    learned: Learned,
}

/// A subscription for the length of one call.
pub struct Following {
    pub updates: watch::Receiver<Option<Answer>>,
    // After `updates`, so that the actor finds the subscription abandoned.
    _sweep: SweepOnDrop,
}

struct SweepOnDrop(mpsc::Sender<Command>);

impl Drop for SweepOnDrop {
    fn drop(&mut self) {
        // If the inbox is full, the next ping sweeps.
        let _ = self.0.try_send(Command::Sweep);
    }
}

impl Shared {
    pub fn new(
        binding: Binding,
        timing: Timing,
        commands: mpsc::Sender<Command>,
        state: watch::Receiver<State>,
        configured: watch::Receiver<Vec<LanAddr>>,
        learned: Learned,
    ) -> Self {
        Self {
            binding,
            timing,
            commands,
            state,
            queue: Queue::default(),
            power: Mutex::default(),
            sound: Mutex::default(),
            keypad: Mutex::default(),
            darkened_unseen: AtomicBool::default(),
            finder: Mutex::default(),
            configured,
            learned,
        }
    }

    pub(super) async fn request(
        &self,
        uri: &'static str,
        payload: Value,
        change: Option<String>,
        call: &Call,
    ) -> Answer {
        let (reply, answer) = oneshot::channel();
        let order = Order { uri, payload, change, call: call.clone(), reply };
        self.commands.send(Command::Send(order)).await.map_err(|_| RequestError::NotSent)?;
        timeout(self.timing.request, answer)
            .await
            .map_err(|_| RequestError::TimedOut)?
            .map_err(|_| RequestError::Lost)?
    }

    pub(super) async fn follow(&self, uri: &'static str) -> Following {
        let (updates, receiver) = watch::channel(None);
        // A stopped actor drops `updates`, which the receiver sees.
        let _ = self.commands.send(Command::Follow { uri, updates }).await;
        Following { updates: receiver, _sweep: SweepOnDrop(self.commands.clone()) }
    }

    /// Returns when connected, or when a fresh attempt has failed.
    pub(super) async fn connect(&self, found_at: Option<LanAddr>) {
        let (done, attempted) = oneshot::channel();
        let _ = self.commands.send(Command::Connect { found_at, done }).await;
        let _ = attempted.await;
    }

    pub(super) async fn reach(&self) {
        self.connect(None).await;
        self.search().await;
    }

    pub(super) fn routes(&self, host: LanAddr) -> Vec<Route> {
        self.binding.routes(host, &self.learned)
    }
}
