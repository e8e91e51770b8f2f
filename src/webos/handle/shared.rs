//! What all handles to one actor share, and what outlives a reload: its channels and the turns that calls take.

use std::{pin::pin, sync::atomic::AtomicBool};

use futures_util::StreamExt;
use serde_json::Value;
use tokio::{
    sync::{Mutex, mpsc, oneshot, watch},
    time::{Instant, sleep, timeout},
};

use super::keys::Keypad;
use crate::{
    device::{Call, LanAddr, PowerLimit, Queue, network::Scope},
    webos::{
        Timing,
        actor::{Answer, Binding, Command, Order, RequestError},
        discovery,
        link::Trouble,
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
    last_search: Mutex<Option<Instant>>,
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
            last_search: Mutex::default(),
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

    fn is_missing(&self) -> bool {
        self.state.borrow().trouble().is_some_and(Trouble::may_have_moved)
    }

    /// Looks for a missing TV at another address, unless that was just done. The actor checks the UUID again.
    pub(super) async fn search(&self) {
        let mut last_search = self.last_search.lock().await;
        let is_due = last_search.is_none_or(|last| last.elapsed() >= self.timing.search_gap);
        let Some(uuid) = self.binding.uuid.as_ref().filter(|_| is_due && self.is_missing()) else { return };
        match discovery::search(Scope::of(self.binding.host), self.timing.search_window).await {
            Err(error) => tracing::debug!("cannot search for a TV that may have moved: {error}"),
            Ok(sightings) => {
                let mut sightings = pin!(sightings);
                while let Some(sighting) = sightings.next().await.filter(|_| self.is_missing()) {
                    if sighting.uuid == *uuid && sighting.host != self.state.borrow().host {
                        self.connect(Some(sighting.host)).await;
                        if !self.is_missing() {
                            break;
                        }
                    }
                }
            }
        }
        *last_search = Some(Instant::now());
    }

    /// Searches now and then for as long as the TV is missing.
    pub async fn keep_looking(&self) {
        let mut state = self.state.clone();
        while self.binding.reconnect
            && state.wait_for(|state| state.trouble().is_some_and(Trouble::may_have_moved)).await.is_ok()
        {
            self.search().await;
            sleep(self.timing.search_period).await;
        }
    }
}
