//! What a device is asked. It pushes nothing, so each question is one round trip.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::Streamer;
use crate::{
    androidtv::{
        shell::{Job, ShellError},
        wire::{self, Activity, LogLine, Session, Tree, Wakefulness, commands},
    },
    config::Package,
    device::{
        Call, Effect, Failure, off_thread,
        picture::{Picture, Pixels, View},
        text::{self, LABEL},
    },
};

const LARGEST_SCREENSHOT: usize = 16 << 20;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub connection: &'static str,
    pub manufacturer: Option<String>,
    pub model: Option<String>,
    pub device: Option<String>,
    pub android_release: Option<String>,
    pub power: Option<Wakefulness>,
    pub foreground: Option<Activity>,
    pub device_time: Option<String>,
    pub host_time: String,
    pub read_only: bool,
    pub dry_run: bool,
}

/// What a device is doing, for a room's status.
#[derive(Clone, Debug, Default)]
pub struct Glance {
    pub power: Option<Wakefulness>,
    pub package: Option<String>,
    pub play_state: Option<&'static str>,
    pub is_stale: bool,
}

impl Streamer {
    pub async fn status(&self, call: &Call) -> Result<Status, Failure> {
        let _place = self.admit_reading(Effect::Read, call)?;
        let output = self.read([commands::IDENTITY, commands::POWER, commands::FOREGROUND].join("; ")).await?;
        let line = |index| Some(text::clean(output.lines().nth(index)?, LABEL)).filter(|line| !line.is_empty());
        let clock = line(4).and_then(|seconds| Timestamp::from_second(seconds.parse().ok()?).ok());
        Ok(Status {
            connection: "connected",
            manufacturer: line(0),
            model: line(1),
            device: line(2),
            android_release: line(3),
            power: Wakefulness::parse(&output),
            foreground: Activity::in_front(&output),
            device_time: clock.map(|clock| clock.to_string()),
            host_time: format!("{:.0}", Timestamp::now()),
            read_only: self.config.read_only,
            dry_run: call.dry_run(),
        })
    }

    /// Asks, briefly, if `is_wanted`. Otherwise, or with no answer, gives what was last seen as stale.
    pub async fn glance(&self, is_wanted: bool) -> Glance {
        let asking = self.read([commands::POWER, commands::FOREGROUND, commands::SESSIONS].join("; "));
        if is_wanted && let Ok(Ok(output)) = tokio::time::timeout(self.timing().glance, asking).await {
            let playing =
                wire::sessions(&output).and_then(|sessions| sessions.into_iter().find(|session| session.is_foreground));
            let package = Activity::in_front(&output).map(|activity| activity.package);
            let glance = Glance {
                power: Wakefulness::parse(&output),
                package,
                play_state: playing.and_then(|session| session.reported_state),
                is_stale: false,
            };
            self.shared.last_glance.send_replace(Some(glance.clone()));
            return glance;
        }
        Glance { is_stale: true, ..self.shared.last_glance.borrow().clone().unwrap_or_default() }
    }

    /// The owner's name for a package, if they gave it one.
    pub fn app_name(&self, package: &str) -> Option<&crate::device::Name> {
        self.section.apps.iter().find(|(_, known)| known.as_str() == package).map(|(name, _)| name)
    }

    pub async fn packages(&self, query: &str, call: &Call) -> Result<Vec<String>, Failure> {
        let _place = self.admit_reading(Effect::Read, call)?;
        let (output, query) = (self.read(commands::PACKAGES).await?, query.trim().to_lowercase());
        let names = output
            .lines()
            .filter_map(|line| line.trim().strip_prefix("package:"))
            .map(|name| text::clean(name, text::MESSAGE));
        let mut names: Vec<_> = names.collect();
        if names.is_empty() {
            return Err(Failure(format!("{} lists no packages; it may still be starting. Try again.", self.name())));
        }
        names.retain(|name| name.to_lowercase().contains(&query));
        names.sort();
        Ok(names)
    }

    pub async fn sessions(&self, call: &Call) -> Result<Option<Vec<Session>>, Failure> {
        let _place = self.admit_reading(Effect::Read, call)?;
        self.read_sessions().await
    }

    pub(super) async fn read_sessions(&self) -> Result<Option<Vec<Session>>, Failure> {
        Ok(wire::sessions(&self.read([commands::FOREGROUND, commands::SESSIONS].join("; ")).await?))
    }

    pub(super) fn package(&self, wanted: &str) -> Result<Package, Failure> {
        self.section.package(wanted).map_err(|problem| Failure(format!("`package`: {problem}.")))
    }

    pub async fn logs(&self, wanted: &str, lines: usize, call: &Call) -> Result<Vec<LogLine>, Failure> {
        let (tv, package, _place) = (self.name(), self.package(wanted)?, self.admit_reading(Effect::Private, call)?);
        let found = self.read(commands::process_id(&package)).await?;
        let Some(process) = found.split_whitespace().next().and_then(|id| id.parse().ok()) else {
            return Err(Failure(match found.trim().is_empty() {
                true => format!("{package} is not running on {tv}, so it has no log."),
                false => format!("{tv}'s Android is too old to give one app's log, and the whole log is never read."),
            }));
        };
        // `-t` may count lines before it filters them, so more are asked for than are wanted.
        let output = match self.try_ask(self.job(commands::logs(process, 1500))).await? {
            Err(ShellError::TooLong) => self.ask(self.job(commands::logs(process, lines))).await?,
            settled => settled.map_err(|error| self.explain(error, self.config.timeout))?,
        };
        Ok(wire::log_lines(&output.text(), process, lines))
    }

    pub async fn ui_tree(&self, most: usize, call: &Call) -> Result<Tree, Failure> {
        let _place = self.admit(Effect::Private, call)?;
        if call.dry_run() {
            call.warn("Dry run: reading the tree writes a temporary file on the device, so it was not read.".into());
            return Ok(Tree::default());
        }
        let [dump, remove] = commands::ui_dump(fastrand::u64(..));
        let (streamer, caller, job) = (
            self.clone(),
            call.clone(),
            Job { limit: self.timing().ui_dump.max(self.config.timeout), ..self.job(dump) },
        );
        // In a task of its own, so that the file is removed even if the caller leaves.
        let dumping = tokio::spawn(async move {
            let _turn = streamer.shared.dumping.lock().await;
            caller.bound(streamer.reach(super::Errand::Quiet)).await?;
            let output = caller.bound(streamer.ask(job)).await;
            if !streamer.read(remove.clone()).await.is_ok_and(|said| said.trim().is_empty()) {
                caller.warn(format!("A temporary file may be left on {}: `{remove}` failed.", streamer.name()));
            }
            output
        });
        let output = dumping.await.map_err(|error| Failure(error.to_string()))??.text();
        Tree::parse(&output, most).ok_or_else(|| {
            let said = output.lines().find(|line| line.contains("ERROR")).unwrap_or("nothing");
            Failure(format!(
                "{} gave no UI tree, saying \"{}\". That happens while video plays; try tv_screenshot.",
                self.name(),
                text::clean(said, LABEL)
            ))
        })
    }

    pub async fn screenshot(&self, call: &Call) -> Result<View, Failure> {
        let _place = self.admit(Effect::Private, call)?;
        self.view(self.shoot()).await
    }

    pub(super) async fn shoot(&self) -> Result<Picture, Failure> {
        let png = self
            .ask(Job { most_bytes: LARGEST_SCREENSHOT, is_binary: true, ..self.job(commands::SCREENSHOT) })
            .await?
            .stdout;
        off_thread(move || Picture::of_pixels(Pixels::of_png(&png)?))
            .await
            .ok_or_else(|| Failure(format!("{} gave no picture. Some apps forbid screenshots.", self.name())))
    }

    pub(super) async fn view(&self, shooting: impl Future<Output = Result<Picture, Failure>>) -> Result<View, Failure> {
        let picture = shooting.await?;
        let in_front = self.read(commands::FOREGROUND).await.ok().and_then(|output| Activity::in_front(&output));
        Ok(View::new(
            picture,
            format!(
                "{} has {} in front",
                self.name(),
                in_front.map_or("an unknown app".into(), |activity| activity.package)
            ),
        ))
    }
}
