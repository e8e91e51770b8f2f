//! Simulated Android TVs. They speak adbd's protocol over real sockets, and run a small shell.

mod adbd;
mod model;
mod programs;
mod shell;
mod wireless;

use std::{io, net::SocketAddrV4, sync::Arc};

use libadb::keys::rsa::traits::PublicKeyParts;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{broadcast, watch};
use tokio_util::sync::DropGuard;

pub use model::{Fault, Model, Profile};

use super::key::KeyFile;
use crate::{
    config::{ADB_PORT, CONFIG, Config, ConfigError, Folder, Vars, upsert_entry},
    device::sim::Tasks,
};

pub type Setup = crate::device::sim::Setup<Profile, Fault>;

/// One running device, which stops when this is dropped. It starts awake, and trusts no key.
pub struct SimStreamer {
    pub control: Control,
    pub address: SocketAddrV4,
    /// With wireless debugging.
    pub pairing_port: Option<u16>,
    _running: DropGuard,
}

/// A device's remote, for whoever plays its owner or its HDMI cable.
#[derive(Clone)]
pub struct Control(Arc<Unit>);

struct Unit {
    setup: Setup,
    model: Mutex<Model>,
    cuts: broadcast::Sender<()>,
    port_open: watch::Sender<bool>,
    is_awake: watch::Sender<bool>,
    tasks: Tasks,
}

impl Control {
    pub fn with<T>(&self, change: impl FnOnce(&mut Model) -> T) -> T {
        let mut model = self.0.model.lock();
        let result = change(&mut model);
        model.news.drain(..).for_each(|news| (self.0.setup.stage.narrator)(&format!("{}: {news}", self.0.setup.name)));
        self.0.is_awake.send_if_modified(|is_awake| std::mem::replace(is_awake, model.is_awake) != *is_awake);
        result
    }

    pub fn is_awake(&self) -> watch::Receiver<bool> {
        self.0.is_awake.subscribe()
    }

    pub fn cut_connections(&self) {
        // With nobody connected there is nothing to cut.
        let _ = self.0.cuts.send(());
    }

    pub fn set_on_network(&self, is_on_network: bool) {
        self.0.port_open.send_replace(is_on_network);
        self.cut_connections();
    }
}

impl std::ops::Deref for SimStreamer {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.control
    }
}

impl SimStreamer {
    pub fn start(setup: Setup) -> io::Result<Self> {
        let is_wireless = setup.profile == Profile::GoogleTv;
        let (tasks, port) = (Tasks::default(), setup.stage.reserve(if is_wireless { 0 } else { ADB_PORT })?);
        let (running, address) = (tasks.0.clone().drop_guard(), port.address);
        let control = Control(Arc::new(Unit {
            model: Mutex::new(Model::new(&setup)),
            cuts: broadcast::channel(1).0,
            port_open: watch::Sender::new(true),
            is_awake: watch::Sender::new(true),
            tasks,
            setup,
        }));
        let (unit, owner) = (&control.0, control.clone());
        port.serve(&unit.tasks, unit.port_open.subscribe(), move |stream| {
            owner.0.tasks.spawn(adbd::converse(owner.clone(), stream))
        })?;
        let pairing_port = is_wireless.then(|| wireless::offer_pairing(&control, address.port())).transpose()?;
        Ok(Self { control, address, pairing_port, _running: running })
    }

    /// Adds it to the configuration in `folder` and, if `paired`, has it trust that folder's key.
    pub fn install(&self, folder: &Folder, paired: bool) -> Result<(), ConfigError> {
        let entry = json!({"name": self.0.setup.name.as_str(), "host": self.address.ip(), "port": self.address.port()});
        folder.edit(CONFIG, |root| upsert_entry(root, "androidtv", "devices", entry))?;
        if paired {
            let owners = Config::load(folder, &Vars::default())?.androidtv.adbkey;
            let modulus = KeyFile::new(folder, owners.as_deref()).load()?.private_key().n().to_bytes_be();
            self.with(|model| model.trusted.push(modulus));
        }
        Ok(())
    }
}
