//! A device's handle. Every rule is here or in a child module: tiers, read-only mode, dry run and confirmation.

mod actions;
mod inspect;
mod reads;

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{Mutex, OwnedSemaphorePermit, Semaphore, watch},
    time::Instant,
};

pub use reads::Glance;

use super::{
    Timing,
    actor::{Actor, Errand, Link, Trouble},
    key::KeyFile,
    shell::{Connection, Job, Output, ShellError},
    wire::commands,
};
use crate::{
    config::{AndroidConfig, Notes, StreamerConfig},
    device::{Call, Effect, Failure, Name, PowerLimit, Queue, Vigil, actor::Outbox, text},
};

const MOST_OUTPUT: usize = 256 << 10;
/// Each is a process on a small device.
const MOST_AT_ONCE: usize = 4;

/// What all handles to one actor share, and what outlives a reload.
pub struct Shared {
    pub config: watch::Sender<StreamerConfig>,
    pub key: KeyFile,
    timing: Timing,
    outbox: Outbox<Actor>,
    link: watch::Receiver<Link>,
    queue: Queue,
    running: Semaphore,
    /// When a command last worked.
    proven: watch::Sender<Option<Instant>>,
    power: Mutex<PowerLimit>,
    /// Held while keys or text are under way.
    keypad: Mutex<()>,
    /// A device runs one UI dump at a time.
    dumping: Mutex<()>,
    /// What it was last seen doing.
    last_glance: watch::Sender<Option<Glance>>,
}

impl Shared {
    pub fn new(actor: &Actor, config: watch::Sender<StreamerConfig>, outbox: Outbox<Actor>) -> Self {
        let (queue, proven, power, keypad, dumping, last_glance) = Default::default();
        let (key, link, running) = (actor.key.clone(), actor.link.subscribe(), Semaphore::new(MOST_AT_ONCE));
        Self {
            config,
            key,
            timing: actor.timing,
            outbox,
            link,
            queue,
            running,
            proven,
            power,
            keypad,
            dumping,
            last_glance,
        }
    }
}

#[derive(Clone)]
pub struct Streamer {
    pub config: StreamerConfig,
    pub(super) section: Arc<AndroidConfig>,
    pub(super) notes: Notes,
    pub(super) vigil: Vigil,
    pub(super) shared: Arc<Shared>,
}

impl Streamer {
    pub fn name(&self) -> &Name {
        &self.config.name
    }

    fn timing(&self) -> &Timing {
        &self.shared.timing
    }

    /// The start of what read-only mode leaves: the caller's tier, then a place in the queue.
    fn admit_reading(&self, effect: Effect, call: &Call) -> Result<OwnedSemaphorePermit, Failure> {
        call.allow(effect, self.name())?;
        self.shared.queue.join(self.name())
    }

    /// The start of everything else.
    fn admit(&self, effect: Effect, call: &Call) -> Result<OwnedSemaphorePermit, Failure> {
        let place = self.admit_reading(effect, call)?;
        self.require_writable().map(|()| place)
    }

    pub fn require_writable(&self) -> Result<(), Failure> {
        match self.config.read_only {
            true => Err(Failure(format!(
                "READ_ONLY: its owner allows only status, packages, logs and playback status on {}.",
                self.name()
            ))),
            false => Ok(()),
        }
    }

    fn current(&self) -> Result<Connection, Trouble> {
        match &*self.shared.link.borrow() {
            Link::Online(connection) if !connection.ended.is_cancelled() => Ok(connection.clone()),
            Link::Down(trouble) => Err(trouble.clone()),
            _ => Err(Trouble::NoAnswer),
        }
    }

    async fn reach(&self, errand: Errand) -> Result<Connection, Failure> {
        // Some sets say "unauthorized" to the first connection after they wake, so a quiet one is tried twice.
        for is_first in [true, false] {
            if self
                .current()
                .is_err_and(|trouble| is_first || (trouble, errand) == (Trouble::Unauthorized, Errand::Quiet))
            {
                self.shared.outbox.connect(Some(errand)).await;
            }
        }
        self.current().map_err(|trouble| Failure(trouble.explain(self.name())))
    }

    fn job(&self, command: impl Into<String>) -> Job {
        Job { command: command.into(), limit: self.config.timeout, most_bytes: MOST_OUTPUT, is_binary: false }
    }

    async fn run_once(&self, job: Job) -> Result<Result<Output, ShellError>, Failure> {
        let (connection, _slot) = (self.reach(Errand::Quiet).await?, self.shared.running.acquire().await);
        let output = connection.run(job, self.timing().handshake).await;
        self.shared.proven.send_replace(output.is_ok().then(Instant::now));
        Ok(output)
    }

    /// A command that changes nothing, and so can be tried again if the connection turns out to be dead.
    async fn try_ask(&self, job: Job) -> Result<Result<Output, ShellError>, Failure> {
        match self.run_once(job.clone()).await? {
            Err(ShellError::Cut) => self.run_once(job).await,
            settled => Ok(settled),
        }
    }

    async fn ask(&self, job: Job) -> Result<Output, Failure> {
        let limit = job.limit;
        self.try_ask(job).await?.map_err(|error| self.explain(error, limit))
    }

    async fn read(&self, command: impl Into<String>) -> Result<String, Failure> {
        Ok(self.ask(self.job(command)).await?.text())
    }

    /// A command that changes the device, sent at most once. `shown` stands for it in `sent`.
    async fn change(&self, command: String, shown: Option<String>, call: &Call) -> Result<String, Failure> {
        // A connection that died in standby would swallow it, and we could not tell whether to send it again.
        if self.current().is_ok()
            && self.shared.proven.borrow().is_none_or(|at| at.elapsed() > self.timing().trusted_for)
        {
            self.read(commands::PING).await?;
        }
        let (connection, _slot) = (self.reach(Errand::Quiet).await?, self.shared.running.acquire().await);
        if call.is_over() {
            return Err(Failure("The call ended before anything was sent.".into()));
        }
        call.note_sent(shown.unwrap_or_else(|| command.clone()));
        if call.dry_run() {
            return Ok(String::new());
        }
        let output = connection.run(self.job(command), self.timing().handshake).await;
        self.shared.proven.send_replace(output.is_ok().then(Instant::now));
        let output = output.map_err(|error| {
            Failure(format!(
                "{} It may have taken effect, so look before repeating it.",
                self.explain(error, self.config.timeout)
            ))
        })?;
        match output.exit {
            Some(0) | None => Ok(output.text()),
            Some(code) => Err(Failure(format!(
                "{} failed the command with exit code {code}: \"{}\".",
                self.name(),
                text::clean(&output.text(), text::MESSAGE)
            ))),
        }
    }

    fn explain(&self, error: ShellError, limit: Duration) -> Failure {
        let tv = self.name();
        Failure(match error {
            ShellError::Cut => format!("OFFLINE: the connection to {tv} was lost in mid-command."),
            ShellError::TimedOut => {
                format!("TIMEOUT: {tv} did not finish within {} s, so the command was ended.", limit.as_secs_f64())
            }
            ShellError::TooLong => format!("OUTPUT_LIMIT: {tv} gave too much output, so the command was ended."),
        })
    }
}
