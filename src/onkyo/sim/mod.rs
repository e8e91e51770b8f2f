//! Simulated receivers. They speak eISCP over real sockets, as slowly and deafly as real ones do.
//!
//! They share no wire code with the client, so that they do not share its mistakes.

mod model;
mod player;
mod profile;
mod server;

use std::{io, net::SocketAddrV4, sync::Arc};

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::DropGuard;

pub use model::{Model, ZoneModel};
pub use profile::{Fault, Profile};

use crate::{
    config::{CONFIG, ConfigError, EISCP_PORT, Folder, upsert_entry},
    device::sim::Tasks,
};

pub type Setup = crate::device::sim::Setup<Profile, Fault>;

/// One running receiver, which stops when this is dropped. It starts in standby.
pub struct SimReceiver {
    pub control: Control,
    pub address: SocketAddrV4,
    _running: DropGuard,
}

#[derive(Clone, Debug)]
enum Event {
    /// A message, without its `!1` and ending.
    Say(Vec<u8>),
    Raw(Vec<u8>),
    /// Stop reading and writing, without closing.
    Freeze,
    Cut,
}

/// A receiver's front panel and back panel, for whoever plays its owner or its HDMI cable.
#[derive(Clone)]
pub struct Control(Arc<Unit>);

struct Unit {
    setup: Setup,
    model: Mutex<Model>,
    events: broadcast::Sender<Event>,
    port_open: watch::Sender<bool>,
    main_is_on: watch::Sender<bool>,
    tasks: Tasks,
}

impl Control {
    /// Reads or changes its state, then sends what that has to say, now or later.
    pub fn with<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        let Unit { setup, model, events, main_is_on, tasks, .. } = &*self.0;
        let mut model = model.lock();
        let result = change(&mut model);
        model.said.drain(..).for_each(|message| drop(events.send(Event::Say(message))));
        model.news.drain(..).for_each(|news| (setup.stage.narrator)(&format!("{}: {news}", setup.name)));
        main_is_on.send_if_modified(|is_on| std::mem::replace(is_on, model.zones[0].is_on) != *is_on);
        for (seconds, step) in model.later.drain(..) {
            let (control, wait) = (self.clone(), setup.stage.scaled(seconds));
            tasks.spawn(async move {
                tokio::time::sleep(wait).await;
                control.with(step);
            });
        }
        result
    }

    pub fn main_is_on(&self) -> watch::Receiver<bool> {
        self.0.main_is_on.subscribe()
    }

    fn tell(&self, event: Event) {
        // With nobody connected there is nobody to tell.
        let _ = self.0.events.send(event);
    }

    /// Loses power without closing its sockets, or gets it back.
    pub fn set_plugged(&self, is_plugged: bool) {
        self.0.port_open.send_replace(is_plugged);
        self.tell(if is_plugged { Event::Cut } else { Event::Freeze });
    }

    pub fn cut_connections(&self) {
        self.tell(Event::Cut);
    }

    /// Sends any bytes at all to each client.
    pub fn inject(&self, bytes: &[u8]) {
        self.tell(Event::Raw(bytes.into()));
    }
}

impl std::ops::Deref for SimReceiver {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.control
    }
}

impl SimReceiver {
    pub fn start(setup: Setup) -> io::Result<Self> {
        let (tasks, port) = (Tasks::default(), setup.stage.reserve(EISCP_PORT)?);
        let (running, address) = (tasks.0.clone().drop_guard(), port.address);
        let control = Control(Arc::new(Unit {
            model: Mutex::new(Model::new(&setup)),
            events: broadcast::channel(1024).0,
            port_open: watch::Sender::new(true),
            main_is_on: watch::Sender::new(false),
            tasks,
            setup,
        }));
        server::listen(&control, port)?;
        Ok(Self { control, address, _running: running })
    }

    /// Adds it to the configuration in `folder`.
    pub fn install(&self, folder: &Folder) -> Result<(), ConfigError> {
        let entry = json!({"name": self.0.setup.name.as_str(), "host": self.address.ip(), "port": self.address.port()});
        folder.edit(CONFIG, |root| upsert_entry(root, "onkyo", "receivers", entry))
    }
}
