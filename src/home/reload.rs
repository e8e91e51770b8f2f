//! Watches the config folder and publishes a new snapshot when a file changes.

use std::{sync::Arc, time::Duration};

use tokio::{sync::watch, time::sleep};

use super::Settings;
use crate::{
    config::{CONFIG, Config, ConfigError, Folder, KEYS, Learned, STATE, Stamp, Vars},
    webos::{Fleet, Tvs},
};

pub struct Reloader {
    folder: Folder,
    vars: Vars,
    poll: Duration,
    stamps: [Stamp; 3],
    learned: Learned,
    fleet: Fleet,
    pub tvs: watch::Sender<Arc<Tvs>>,
    /// Set while the files are in a state that cannot be used.
    pub notice: watch::Sender<Option<String>>,
}

fn stamps(folder: &Folder) -> [Stamp; 3] {
    [CONFIG, KEYS, STATE].map(|name| folder.stamp(name))
}

impl Reloader {
    pub fn start(settings: &Settings) -> Result<Self, ConfigError> {
        let folder = settings.folder.clone();
        // Stamped before reading, so that a write in between is noticed.
        let stamps = stamps(&folder);
        let (config, learned) = (Config::load(&folder, &settings.vars)?, Learned::load(&folder)?);
        config.mistakes().for_each(|mistake| tracing::warn!("{mistake}"));
        let mut fleet = Fleet::new(folder.clone(), learned.clone(), settings.webos, settings.on_demand);
        let tvs = watch::Sender::new(Arc::new(fleet.apply(&config)));
        Ok(Self {
            folder,
            vars: settings.vars.clone(),
            poll: settings.reload_poll,
            stamps,
            learned,
            fleet,
            tvs,
            notice: watch::Sender::new(None),
        })
    }

    /// Polls, since that works alike for renames, links, network mounts and a folder that does not exist yet.
    pub async fn run(mut self) {
        loop {
            sleep(self.poll).await;
            let seen = stamps(&self.folder);
            if seen == self.stamps {
                continue;
            }
            // An editor may be between removing a file and writing it.
            sleep(self.poll / 10).await;
            let settled = stamps(&self.folder);
            if settled[..2] == seen[..2] {
                let settings_changed = settled[..2] != self.stamps[..2];
                self.stamps = settled;
                self.reload(settings_changed);
            }
        }
    }

    fn reload(&mut self, settings_changed: bool) {
        if let Err(error) = self.learned.reload() {
            tracing::warn!("{error}");
        }
        if !settings_changed {
            return;
        }
        let notice = match Config::load(&self.folder, &self.vars) {
            Ok(config) => {
                tracing::info!("reloaded the configuration");
                config.mistakes().for_each(|mistake| tracing::warn!("{mistake}"));
                self.tvs.send_replace(Arc::new(self.fleet.apply(&config)));
                None
            }
            Err(error) => Some(format!("The last good configuration stays in force until this is corrected: {error}")),
        };
        notice.iter().for_each(|notice| tracing::warn!("{notice}"));
        self.notice.send_replace(notice);
    }
}
