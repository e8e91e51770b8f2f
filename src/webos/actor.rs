//! The task that owns one TV's connection: it connects, hands over to a session, and connects again.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use serde_json::Value;
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep_until},
};

use super::{
    Timing,
    link::{Line, Registration, Route, Trouble},
    session::Session,
    state::{Link, State},
    wire::{PairingType, Payload, Rejection},
};
use crate::{
    config::{CertPin, ClientKey, Folder, Keys, Learned, Moved, TvConfig, TvId, TvMemory},
    device::{Backoff, Call, LanAddr, Name, Queue},
};

/// What an actor is bound to. It is restarted when any of this changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub host: LanAddr,
    pub port: Option<u16>,
    pub cert: Option<CertPin>,
    pub uuid: Option<TvId>,
    pub reconnect: bool,
}

impl Binding {
    pub fn of(tv: &TvConfig) -> Self {
        Self { host: tv.host, port: tv.port, cert: tv.cert, uuid: tv.uuid.clone(), reconnect: tv.reconnect }
    }

    pub fn routes(&self, host: LanAddr, learned: &Learned) -> Vec<Route> {
        let tls_worked = self.uuid.as_ref().is_some_and(|uuid| learned.tv(uuid).tls_worked);
        Route::candidates(host, self.port, self.cert, tls_worked)
    }
}

/// What can change under a running actor: a reload may rename its TV, and the TV may issue a new key.
#[derive(Clone, Debug)]
pub struct Identity {
    pub name: Name,
    pub key: Option<ClientKey>,
}

pub enum Command {
    /// Answered once connected, or once an attempt that began after this command has failed.
    Connect {
        found_at: Option<LanAddr>,
        done: oneshot::Sender<()>,
    },
    Send(Order),
    /// A subscription that lasts while `updates` has a receiver.
    Follow {
        uri: &'static str,
        updates: watch::Sender<Option<Answer>>,
    },
    /// Ends the subscriptions that nobody follows any more.
    Sweep,
}

pub type Answer = Result<Payload, RequestError>;

pub struct Order {
    pub uri: &'static str,
    pub payload: Value,
    /// How `sent` shows it. Reads have none.
    pub change: Option<String>,
    pub call: Call,
    pub reply: oneshot::Sender<Answer>,
}

#[derive(Clone, Debug)]
pub enum RequestError {
    NotSent,
    /// The socket went after the request had left.
    Lost,
    TimedOut,
    Rejected(Rejection),
}

pub struct Actor {
    pub binding: Binding,
    pub identity: Arc<Mutex<Identity>>,
    pub timing: Timing,
    pub folder: Folder,
    pub learned: Learned,
    pub queue: Queue,
    pub state: watch::Sender<State>,
}

/// Who is waiting for the next attempt, and where a search last saw the TV.
#[derive(Default)]
struct Demand {
    waiters: Vec<oneshot::Sender<()>>,
    found_at: Option<LanAddr>,
}

impl Demand {
    /// Dropping any other command tells its sender that it was not sent.
    fn take_in(&mut self, command: Command) {
        match command {
            Command::Connect { found_at, done } => {
                self.waiters.retain(|waiter| !waiter.is_closed());
                self.waiters.push(done);
                self.found_at = found_at.or(self.found_at);
            }
            Command::Send(order) => drop(order.reply.send(Err(RequestError::NotSent))),
            Command::Follow { .. } | Command::Sweep => {}
        }
    }
}

impl Actor {
    pub async fn run(&self, inbox: &mut mpsc::Receiver<Command>) {
        let mut backoff = Backoff::new(self.timing.backoff_first, self.timing.backoff_cap);
        let mut demand = Demand::default();
        let mut next_attempt = Instant::now();
        let mut wants_apps = true;
        let mut reported = None;
        // After a panic, the published connection no longer exists.
        self.state.send_modify(|state| state.link = Link::Untried);
        loop {
            while demand.waiters.is_empty() {
                tokio::select! {
                    Some(command) = inbox.recv() => demand.take_in(command),
                    () = sleep_until(next_attempt), if self.binding.reconnect => break,
                    else => return,
                }
            }
            let started = Instant::now();
            let Demand { mut waiters, found_at } = mem::take(&mut demand);
            let mut attempt = Box::pin(self.attempt(found_at));
            let attempted = loop {
                tokio::select! {
                    attempted = &mut attempt => break attempted,
                    Some(command) = inbox.recv() => demand.take_in(command),
                }
            };
            next_attempt = match attempted {
                Ok(line) => {
                    waiters.append(&mut mem::take(&mut demand).waiters);
                    tracing::info!("{} is connected at {}", self.name(), line.route.host);
                    reported = None;
                    wants_apps = Session::new(self, line, waiters).run(inbox, wants_apps).await;
                    if started.elapsed() > self.timing.stable {
                        backoff.reset();
                    }
                    Instant::now() + backoff.next_wait()
                }
                Err(trouble) => {
                    // A TV that is off is a state, not a fault: it is logged once.
                    if reported.replace(mem::discriminant(&trouble)) != Some(mem::discriminant(&trouble)) {
                        tracing::info!("{}", trouble.explain(&self.name(), self.state.borrow().host));
                    }
                    let is_cheap = trouble == Trouble::NoAnswer || trouble.needs_pairing();
                    self.state.send_modify(|state| state.fail(trouble));
                    if is_cheap {
                        backoff.reset();
                        started + self.timing.poll
                    } else {
                        Instant::now() + backoff.next_wait().max(self.timing.backoff_first)
                    }
                }
            };
        }
    }

    pub fn name(&self) -> Name {
        self.identity.lock().unwrap_or_else(PoisonError::into_inner).name.clone()
    }

    async fn attempt(&self, found_at: Option<LanAddr>) -> Result<Line, Trouble> {
        let key = self.identity.lock().unwrap_or_else(PoisonError::into_inner).key.clone();
        let (Some(uuid), Some(key)) = (&self.binding.uuid, key) else { return Err(Trouble::Unpaired) };
        if self.learned.tv(uuid).rejects(&key) {
            return Err(Trouble::StaleKey);
        }
        let mut line = self.find(uuid, found_at).await?;
        let model = line.read_model().await?;
        self.state.send_modify(|state| {
            state.host = line.route.host;
            state.platform.clone_from(&line.greeting.platform);
            state.readings.model = model.or(state.readings.model.take());
        });
        let issued = match line.register(Some(&key), PairingType::Prompt).await? {
            Registration::Accepted(issued) => issued,
            Registration::Prompted => {
                // Recorded before the wait, so that not even a crash brings a second dialog.
                let fingerprint = key.fingerprint();
                self.learned.update(uuid, move |memory| memory.rejected_key = Some(fingerprint.clone())).await;
                let Ok(Registration::Accepted(issued)) = line.await_answer(None, self.timing.grace).await else {
                    line.hang_up().await;
                    return Err(Trouble::StaleKey);
                };
                self.learned.update(uuid, |memory| memory.rejected_key = None).await;
                issued
            }
        };
        if let Some(issued) = issued.filter(|issued| *issued != key) {
            self.adopt_key(uuid.clone(), issued).await;
        }
        Ok(line)
    }

    /// A line to our TV and no other, remembering where it was and whether it has TLS.
    async fn find(&self, uuid: &TvId, found_at: Option<LanAddr>) -> Result<Line, Trouble> {
        let Binding { host: configured, cert, .. } = self.binding;
        let host = found_at.unwrap_or_else(|| self.learned.tv(uuid).address(configured));
        let line = Line::open(&self.binding.routes(host, &self.learned), &self.timing).await?;
        if line.greeting.uuid.as_ref() != Some(uuid) {
            line.hang_up().await;
            return Err(Trouble::WrongTv);
        }
        // A pin already rules out the plain port.
        let tls_worked = line.route.tls && cert.is_none();
        let moved = (host != configured).then_some(Moved { from: configured, to: host });
        let remember = move |memory: &mut TvMemory| {
            memory.tls_worked |= tls_worked;
            memory.moved = moved;
        };
        self.learned.update(uuid, remember).await;
        Ok(line)
    }

    async fn adopt_key(&self, uuid: TvId, key: ClientKey) {
        self.identity.lock().unwrap_or_else(PoisonError::into_inner).key = Some(key.clone());
        let folder = self.folder.clone();
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || Keys::save(&folder, &uuid, &key)).await {
            tracing::warn!("{} issued a new key, which holds only until a restart: {error}", self.name());
        }
    }
}

impl Drop for Actor {
    /// Calls that outlive a reload must not take the connection for alive.
    fn drop(&mut self) {
        self.state.send_modify(|state| state.link = Link::Lost);
    }
}
