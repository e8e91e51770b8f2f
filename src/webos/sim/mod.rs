//! Simulated TVs. They speak SSAP over real sockets, as badly as real ones do.
//!
//! They share no wire code with the client, so that they do not share its mistakes.

mod conversation;
mod lan;
mod model;
mod power;
mod profile;
mod replies;
mod screen;
mod server;
mod tuner;

use std::{io, sync::Arc};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{broadcast, watch};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::DropGuard;

pub use model::{Field, Model, Phase};
pub use profile::{Fault, Profile, Standby};

use super::{Route, pairing::Record};
use crate::{
    config::{CONFIG, ClientKey, Config, Folder, Keys, PLAIN_PORT, TLS_PORT, TvId, Vars},
    device::{
        MacAddr, Name,
        sim::{Stage, Tasks},
    },
};

#[derive(Clone)]
pub struct Setup {
    pub name: Name,
    pub profile: Profile,
    pub faults: Vec<Fault>,
    /// In place of the profile's own.
    pub standby: Option<Standby>,
    pub stage: Stage,
    /// Decides its UUID and MACs.
    pub seed: [u8; 32],
}

impl Setup {
    pub fn new(name: Name, profile: Profile, stage: Stage) -> Self {
        Self { seed: stage.seed(name.folded()), name, profile, faults: Vec::new(), standby: None, stage }
    }
}

/// One running TV, which stops when this is dropped.
pub struct SimTv {
    tv: Arc<Tv>,
    route: Route,
    _running: DropGuard,
}

/// Something for every open connection.
#[derive(Clone, Debug)]
enum Event {
    Push(&'static str, Value),
    Send(Message),
    /// Stop reading and writing, without closing.
    Freeze,
    /// Drop the socket without a close frame.
    Cut,
}

struct Tv {
    setup: Setup,
    model: Mutex<Model>,
    events: broadcast::Sender<Event>,
    ports_open: watch::Sender<bool>,
    is_on: watch::Sender<bool>,
    tasks: Tasks,
    /// The power change under way.
    transition: Mutex<Tasks>,
}

impl Tv {
    /// Changes the model, then tells subscribers and the narrator what changed.
    fn with<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        let mut model = self.model.lock();
        let result = change(&mut model);
        for uri in std::mem::take(&mut model.changed) {
            if let Ok(payload) = replies::read(&model, uri) {
                self.tell(Event::Push(uri, payload));
            }
        }
        self.is_on.send_if_modified(|is_on| std::mem::replace(is_on, model.phase == Phase::On) != *is_on);
        for news in model.news.drain(..) {
            (self.setup.stage.narrator)(&format!("{}: {news}", self.setup.name));
        }
        result
    }

    fn tell(&self, event: Event) {
        // With nobody connected there is nobody to tell.
        let _ = self.events.send(event);
    }
}

/// A TV's end of an HDMI cable.
pub struct Control(Arc<Tv>);

impl Control {
    pub fn with<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        self.0.with(change)
    }

    pub fn is_on(&self) -> watch::Receiver<bool> {
        self.0.is_on.subscribe()
    }

    /// Unlike the power key, this is no toggle.
    pub fn cec_power(&self, on: bool) {
        if self.with(|model| model.phase) == if on { Phase::Off } else { Phase::On } {
            power::toggle(&self.0);
        }
    }
}

impl SimTv {
    pub fn control(&self) -> Control {
        Control(self.tv.clone())
    }

    /// Starts a TV that is on and has not been paired.
    pub fn start(setup: Setup) -> io::Result<Self> {
        let tasks = Tasks::default();
        let running = tasks.0.clone().drop_guard();
        let tv = Arc::new(Tv {
            model: Mutex::new(Model::new(&setup)),
            events: broadcast::channel(256).0,
            ports_open: watch::channel(true).0,
            is_on: watch::Sender::new(true),
            transition: Mutex::new(tasks.subset()),
            tasks,
            setup,
        });
        let stage = &tv.setup.stage;
        let plain = stage.reserve(PLAIN_PORT)?;
        let mut route = Route { host: stage.host, port: plain.address.port(), tls: false, cert: None };
        server::listen(&tv, plain, None)?;
        if tv.setup.profile.facts().has_tls {
            let (port, (acceptor, cert)) = (stage.reserve(TLS_PORT)?, server::certificate(&tv.setup)?);
            route = Route { port: port.address.port(), tls: true, cert: Some(cert), ..route };
            server::listen(&tv, port, Some(acceptor))?;
        }
        lan::answer_searches(&tv)?;
        Ok(Self { tv, route, _running: running })
    }

    /// What `pair` would save for it.
    pub fn record(&self) -> Record {
        let facts = self.tv.setup.profile.facts();
        let (uuid, macs): (TvId, [MacAddr; 2]) = self.with(|model| (model.uuid.clone(), model.macs));
        Record {
            name: self.tv.setup.name.clone(),
            aliases: Vec::new(),
            uuid,
            route: self.route,
            macs: macs.into(),
            model: Some(facts.model.into()),
            platform: Some(facts.release.into()),
        }
    }

    /// Issues a key as if the owner had accepted the dialog, or takes `existing` as one that it issued before.
    pub fn pair(&self, existing: Option<&ClientKey>) -> Option<ClientKey> {
        self.with(|model| {
            let key = existing.map_or_else(model::new_key, |key| key.reveal().to_owned());
            if !model.has(Fault::ForgottenKey) {
                model.keys.push(key.clone());
            }
            ClientKey::new(&key)
        })
    }

    /// Reads or changes its state, as its remote or its owner might.
    pub fn with<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        self.tv.with(change)
    }

    /// The remote's power key.
    pub fn press_power(&self) {
        power::toggle(&self.tv);
    }

    /// Pulls the plug: it is off at once, and its ports refuse.
    pub fn unplug(&self) {
        power::unplug(&self.tv, Event::Cut);
    }

    /// Leaves the network without a word, keeping its sockets open.
    pub fn vanish(&self) {
        power::unplug(&self.tv, Event::Freeze);
    }

    /// Drops its connections and stays on.
    pub fn cut_connections(&self) {
        self.tv.tell(Event::Cut);
    }

    /// Sends any message at all to each client.
    pub fn inject(&self, message: Message) {
        self.tv.tell(Event::Send(message));
    }
}

/// Puts `tvs` on the network for Wake-on-LAN and, given a folder, into its configuration.
pub fn install(tvs: &[SimTv], folder: Option<&Folder>, paired: bool) -> anyhow::Result<()> {
    if tvs.is_empty() {
        return Ok(());
    }
    let Some(folder) = folder else {
        // Port 9 needs privileges. Without them these TVs cannot be woken, and all else works.
        if let Err(error) = lan::hear_wake_packets(tvs, 9) {
            tracing::warn!("no Wake-on-LAN: {error}");
        }
        return Ok(());
    };
    let config = Config::load(folder, &Vars::default())?;
    let configured = config.webos.wol_broadcast.port();
    // The port is shared by all TVs in the file, so it is chosen only for the first.
    let is_first = config.webos.tvs.entries.is_empty() && configured == 9;
    let port = lan::hear_wake_packets(tvs, if is_first { 0 } else { configured })?;
    for tv in tvs {
        let record = tv.record();
        // A key from an earlier run still works, as it would on a real TV.
        let known = config.keys.get(&record.uuid);
        if let Some(key) = (paired || known.is_some()).then(|| tv.pair(known)).flatten() {
            Keys::save(folder, &record.uuid, &key)?;
        }
    }
    Ok(folder.edit(CONFIG, |root| {
        root.extend((port != configured).then(|| ("wol_port".into(), port.into())));
        tvs.iter().try_for_each(|tv| tv.record().merge_into(root, folder))
    })?)
}
