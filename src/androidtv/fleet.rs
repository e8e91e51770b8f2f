//! The running devices: one actor each, kept across reloads unless its address or our key has changed.

use std::sync::Arc;

use tokio::sync::watch;

use super::{
    Timing,
    actor::Actor,
    handle::{Shared, Streamer},
    key::KeyFile,
};
use crate::{
    config::{AndroidConfig, Folder, Learned, Notes},
    device::{Crew, Roster, Vigil, actor},
};

/// The devices and their settings as of one reload.
pub struct Streamers {
    pub roster: Roster<Streamer>,
    pub config: Arc<AndroidConfig>,
}

pub struct Fleet {
    folder: Folder,
    learned: Learned,
    vigil: Vigil,
    timing: Timing,
    crew: Crew<Shared>,
}

impl Fleet {
    pub fn new(folder: Folder, learned: Learned, vigil: Vigil, timing: Timing) -> Self {
        Self { folder, learned, vigil, timing, crew: Crew::default() }
    }

    /// Starts and stops actors to match `config`.
    pub fn apply(&mut self, config: &AndroidConfig) -> Streamers {
        let (mut before, section) = (std::mem::take(&mut self.crew), Arc::new(config.clone()));
        let key = KeyFile::new(&self.folder, config.adbkey.as_deref());
        let roster = config.devices.map(|device| {
            let fits = |shared: &Shared| {
                (shared.config.borrow().host, shared.config.borrow().port, &shared.key)
                    == (device.host, device.port, &key)
            };
            let shared = self.crew.hire(&mut before, fits, || {
                let (settings, (outbox, inbox)) = (watch::Sender::new(device.clone()), actor::Outbox::new());
                let actor = Actor {
                    config: settings.subscribe(),
                    neighbours: config
                        .devices
                        .at(Some(device.host))
                        .map(|(_, other)| other.port)
                        .filter(|port| *port != device.port)
                        .collect(),
                    key: key.clone(),
                    learned: self.learned.clone(),
                    timing: self.timing,
                    has_connected: false.into(),
                    link: watch::Sender::default(),
                };
                (Arc::new(Shared::new(&actor, settings, outbox)), actor::run(actor, inbox))
            });
            shared.config.send_replace(device.clone());
            Streamer {
                config: device.clone(),
                section: section.clone(),
                notes: Notes(self.folder.clone()),
                vigil: self.vigil.clone(),
                shared,
            }
        });
        Streamers { roster, config: section }
    }
}
