//! The running TVs: one actor each, kept across reloads unless what it is bound to has changed.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::{mpsc, watch};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Timing,
    actor::{Actor, Binding, Identity},
    handle::{Shared, Tv},
    state::State,
};
use crate::{
    config::{AllowedApp, ClientKey, Config, Folder, Learned, Notes, TvConfig},
    device::{LanAddr, Queue, Roster, respawn_on_panic},
    microphone::Microphone,
};

/// The TVs and their settings as of one reload.
pub struct Tvs {
    pub roster: Roster<Tv>,
    pub apps: Arc<[AllowedApp]>,
    pub notes: Notes,
    pub microphone: Option<Microphone>,
}

pub struct Fleet {
    folder: Folder,
    learned: Learned,
    timing: Timing,
    /// Whether every TV is treated as `reconnect: false`, as suits a process that makes one call.
    on_demand: bool,
    configured: watch::Sender<Vec<LanAddr>>,
    microphone_turn: Arc<tokio::sync::Mutex<()>>,
    running: Vec<Running>,
}

struct Running {
    binding: Binding,
    /// The key that keys.json last gave, which the actor's own may have overtaken.
    saved_key: Option<ClientKey>,
    identity: Arc<Mutex<Identity>>,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

impl Fleet {
    pub fn new(folder: Folder, learned: Learned, timing: Timing, on_demand: bool) -> Self {
        Self {
            folder,
            learned,
            timing,
            on_demand,
            configured: watch::Sender::default(),
            microphone_turn: Arc::default(),
            running: Vec::new(),
        }
    }

    /// Starts and stops actors to match `config`.
    pub fn apply(&mut self, config: &Config) -> Tvs {
        let mut before = std::mem::take(&mut self.running);
        self.configured.send_replace(config.webos.tvs.entries.iter().filter_map(|entry| entry.host).collect());
        let apps: Arc<[AllowedApp]> = config.webos.apps.clone().into();
        let roster = config.webos.tvs.map(|tv| {
            let binding = Binding { reconnect: tv.reconnect && !self.on_demand, ..Binding::of(tv) };
            let key = tv.uuid.as_ref().and_then(|uuid| config.keys.get(uuid)).cloned();
            let kept = before.iter().position(|running| running.still_serves(&binding, key.as_ref()));
            let mut running =
                kept.map_or_else(|| self.start(tv, binding, key.clone()), |index| before.swap_remove(index));
            running.identity.lock().unwrap_or_else(PoisonError::into_inner).name = tv.name.clone();
            running.saved_key = key;
            let handle = Tv {
                config: tv.clone(),
                paired: running.saved_key.is_some(),
                apps: apps.clone(),
                notes: Notes(self.folder.clone()),
                wol_broadcast: config.webos.wol_broadcast,
                shared: running.shared.clone(),
            };
            self.running.push(running);
            handle
        });
        let microphone = config.microphone.clone().map(|config| Microphone {
            config,
            learned: self.learned.clone(),
            turn: self.microphone_turn.clone(),
        });
        Tvs { roster, apps, notes: Notes(self.folder.clone()), microphone }
    }

    fn start(&self, tv: &TvConfig, binding: Binding, key: Option<ClientKey>) -> Running {
        let host = tv.uuid.as_ref().map_or(tv.host, |uuid| self.learned.tv(uuid).address(tv.host));
        let (state, published) = watch::channel(State::new(host));
        // Room for each waiting command, and for the sweep that follows it.
        let (commands, inbox) = mpsc::channel(Queue::LENGTH * 2);
        let identity = Arc::new(Mutex::new(Identity { name: tv.name.clone(), key: key.clone() }));
        let shared = Arc::new(Shared::new(
            binding.clone(),
            self.timing,
            commands,
            published,
            self.configured.subscribe(),
            self.learned.clone(),
        ));
        let actor = Actor {
            binding: binding.clone(),
            identity: identity.clone(),
            timing: self.timing,
            folder: self.folder.clone(),
            learned: self.learned.clone(),
            queue: shared.queue.clone(),
            state,
        };
        let finder = shared.clone();
        let task = tokio::spawn(async move {
            let mut parts = (actor, inbox);
            tokio::join!(
                respawn_on_panic(&mut parts, |(actor, inbox)| Box::pin(actor.run(inbox))),
                finder.keep_looking()
            );
        });
        Running { binding, saved_key: key, identity, shared, _task: AbortOnDropHandle::new(task) }
    }
}

impl Running {
    fn still_serves(&self, binding: &Binding, key: Option<&ClientKey>) -> bool {
        let in_use = self.identity.lock().unwrap_or_else(PoisonError::into_inner).key.clone();
        self.binding == *binding && (self.saved_key.as_ref() == key || in_use.as_ref() == key)
    }
}
