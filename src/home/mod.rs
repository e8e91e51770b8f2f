//! The running home: its actors, kept in step with the files, and the toolsets that serve them.

mod inquiry;
pub mod relay;
mod reload;

use std::{sync::Arc, time::Duration};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

pub use inquiry::{Inquiry, Refusals};

use crate::{
    config::{ConfigError, Folder, Vars},
    device::CALL_LIMIT,
    mcp::{Endpoint, Identity, Toolset},
    webos::{self, Tvs},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolsetName {
    #[default]
    Webos,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub folder: Folder,
    pub vars: Vars,
    pub dry_run: bool,
    /// Connect to a device only when a call needs it.
    pub on_demand: bool,
    pub call_limit: Duration,
    pub reload_poll: Duration,
    pub webos: webos::Timing,
}

impl Settings {
    pub fn new(folder: Folder, vars: Vars, dry_run: bool) -> Self {
        Self {
            folder,
            vars,
            dry_run,
            on_demand: false,
            call_limit: CALL_LIMIT,
            reload_poll: Duration::from_secs(1),
            webos: webos::Timing::default(),
        }
    }
}

/// Dropping it stops every actor.
pub struct Home {
    pub settings: Settings,
    pub refusals: Arc<Refusals>,
    tvs: watch::Receiver<Arc<Tvs>>,
    notice: watch::Receiver<Option<String>>,
    webos: Arc<Toolset>,
    _reloader: AbortOnDropHandle<()>,
}

impl Home {
    pub fn start(settings: Settings) -> Result<Self, ConfigError> {
        let reloader = reload::Reloader::start(&settings)?;
        let (tvs, notice) = (reloader.tvs.subscribe(), reloader.notice.subscribe());
        let webos = Arc::new(webos::toolset(tvs.clone()));
        Ok(Self {
            settings,
            refusals: Arc::default(),
            tvs,
            notice,
            webos,
            _reloader: AbortOnDropHandle::new(tokio::spawn(reloader.run())),
        })
    }

    pub fn tvs(&self) -> Arc<Tvs> {
        self.tvs.borrow().clone()
    }

    /// A client may ask for a dry run, but cannot lift the daemon's.
    pub fn endpoint(&self, name: ToolsetName, identity: Identity, dry_run: bool) -> Endpoint {
        let toolset = match name {
            ToolsetName::Webos => self.webos.clone(),
        };
        let Settings { call_limit, .. } = self.settings;
        Endpoint {
            toolset,
            identity,
            dry_run: dry_run || self.settings.dry_run,
            call_limit,
            notice: self.notice.clone(),
        }
    }
}
