//! The running home: its actors, kept in step with the files, and the toolsets that serve them.

mod inquiry;
pub mod relay;
mod reload;
mod settings;

use std::sync::{Arc, OnceLock};

use tokio::{sync::watch, task::JoinSet};

pub use inquiry::{Inquiry, Refusals};
pub use settings::{Settings, Tenure, ToolsetName};

use crate::{
    androidtv,
    config::ConfigError,
    device::{Vigil, persevere},
    docs,
    mcp::{Endpoint, Identity, Toolset},
    onkyo,
    theater::{self, Theater},
    webos,
};
use reload::{Reloader, Snapshots};

/// Dropping it stops every actor.
pub struct Home {
    pub settings: Settings,
    pub refusals: Arc<Refusals>,
    /// Who can reach it over HTTP, in words. `doctor` may have been run with other variables.
    pub guard: OnceLock<&'static str>,
    snapshots: Snapshots,
    notice: watch::Receiver<Option<String>>,
    vigil: Vigil,
    /// Each is built when first asked for, so that one that is not used costs nothing.
    toolsets: [OnceLock<Arc<Toolset>>; 5],
    _tasks: JoinSet<()>,
}

impl Home {
    pub fn start(settings: Settings) -> Result<Self, ConfigError> {
        let (vigil, mut tasks) = (Vigil::default(), JoinSet::new());
        let mut reloader = Reloader::start(&settings, &vigil)?;
        let (snapshots, notice) = (reloader.snapshots.clone(), reloader.notice.subscribe());
        if settings.tenure == Tenure::Daemon && !settings.dry_run {
            let (timers, theater) = (reloader.timers(), snapshots.theater.subscribe());
            tasks.spawn(persevere("the timers", async move || timers.keep(&theater).await));
        }
        if settings.tenure != Tenure::Command && !settings.dry_run {
            let (library, is_flagged) = (snapshots.library.subscribe(), settings.auto_refresh);
            tasks.spawn(persevere("the docs refresh", async move || docs::keep_fresh(&library, is_flagged).await));
        }
        tasks.spawn(persevere("the reloader", async move || reloader.run().await));
        Ok(Self {
            settings,
            refusals: Arc::default(),
            guard: OnceLock::new(),
            snapshots,
            notice,
            vigil,
            toolsets: Default::default(),
            _tasks: tasks,
        })
    }

    fn theater(&self) -> Arc<Theater> {
        self.snapshots.theater.borrow().clone()
    }

    /// Whether HTTP serves it now.
    pub fn serves(&self, name: ToolsetName) -> bool {
        self.settings.toolset == Some(name)
            || match name {
                ToolsetName::Webos | ToolsetName::Theater => true,
                ToolsetName::Onkyo => self.snapshots.receivers.borrow().config.is_configured,
                ToolsetName::Androidtv => self.snapshots.streamers.borrow().config.is_configured,
                ToolsetName::Docs => self.snapshots.library.borrow().config.is_configured || self.settings.auto_refresh,
            }
    }

    /// A client may ask for a dry run, but cannot lift the daemon's.
    pub fn endpoint(&self, name: ToolsetName, identity: Identity, dry_run: bool) -> Endpoint {
        let toolset = self.toolsets[name as usize].get_or_init(|| {
            Arc::new(match name {
                ToolsetName::Webos => webos::toolset(self.snapshots.tvs.subscribe()),
                ToolsetName::Theater => theater::toolset(self.snapshots.theater.subscribe()),
                ToolsetName::Onkyo => onkyo::toolset(self.snapshots.receivers.subscribe()),
                ToolsetName::Androidtv => androidtv::toolset(self.snapshots.streamers.subscribe()),
                ToolsetName::Docs => docs::toolset(self.snapshots.library.subscribe()),
            })
        });
        let (dry_run, call_limit) = (dry_run || self.settings.dry_run, self.settings.call_limit);
        Endpoint { toolset: toolset.clone(), identity, dry_run, call_limit, notice: self.notice.clone() }
    }

    /// Whether leaving now would drop work: a crawl, or the watch over a receiver that something may yet wake loud.
    pub fn has_duties(&self) -> bool {
        let may_come_on_loud =
            self.vigil.is_kept() && self.theater().receivers.roster.devices().any(|receiver| receiver.needs_watching());
        may_come_on_loud || self.snapshots.library.borrow().is_crawling()
    }
}
