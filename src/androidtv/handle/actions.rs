//! What changes a device. That it took a command says nothing about its screen.

use tokio::time::{Instant, sleep};

use super::Streamer;
use crate::{
    androidtv::{
        actor::Errand,
        wire::{self, Activity, Key, Session, Wakefulness, commands},
    },
    device::{
        Action, Call, Effect, Failure,
        keys::{Keyboard, parse_sequence},
        picture::View,
        text,
    },
};

impl Streamer {
    /// The only method that may raise the device's dialog.
    pub async fn connect(&self, call: &Call) -> Result<Action, Failure> {
        let _place = self.admit_reading(Effect::Everyday, call)?;
        let may_authorize = !call.dry_run() && !self.config.read_only;
        if self.read(commands::PING).await.is_err() {
            call.progress(|| format!("If {} shows a dialog, accept it", self.name()));
            self.reach(if may_authorize { Errand::Authorize } else { Errand::Quiet }).await.map_err(
                |Failure(problem)| {
                    Failure(if may_authorize {
                        problem
                    } else {
                        format!("{problem} No dialog is raised in a dry run or in read-only mode.")
                    })
                },
            )?;
        }
        Ok(Action::unchanged(format!("{} is connected", self.name())))
    }

    /// `input` says nothing when it works, and may exit 0 when it does not.
    async fn input(&self, command: String, shown: Option<String>, call: &Call) -> Result<(), Failure> {
        let said = self.change(command, shown, call).await?;
        match ["Exception", "Error", "not found", "No shell command"].iter().any(|sign| said.contains(sign)) {
            true => Err(Failure(format!(
                "{} refused the input, saying \"{}\".",
                self.name(),
                text::clean(&said, text::MESSAGE)
            ))),
            false => Ok(()),
        }
    }

    fn accepted(&self, what: &str, call: &Call) -> Action {
        call.done(format!("{} accepted {what}; the screen is unverified", self.name()))
    }

    pub async fn press(&self, keys: &[Key], call: &Call) -> Result<Action, Failure> {
        let _place = self.admit(Effect::Everyday, call)?;
        let _turn = self.shared.keypad.lock().await;
        self.input(commands::press(keys), None, call).await?;
        Ok(self.accepted(&text::count(keys.len(), "key"), call))
    }

    /// One playback key, and the sessions just after it.
    pub async fn playback(&self, key: Key, call: &Call) -> Result<(Action, Option<Vec<Session>>), Failure> {
        let action = self.press(&[key], call).await?;
        sleep(self.timing().confirm_poll).await;
        Ok((action, self.read_sessions().await.ok().flatten()))
    }

    pub async fn type_text(&self, text: &str, submit: bool, call: &Call) -> Result<Action, Failure> {
        let typing = commands::type_text(text)
            .ok_or_else(|| Failure("`text` must be 1 to 256 characters of printable ASCII.".into()))?;
        let _place = self.admit(Effect::Everyday, call)?;
        let _turn = self.shared.keypad.lock().await;
        // Not the text itself, which may be a password.
        let length = text::count(text.len(), "character");
        self.input(typing, Some(format!("input text ({length})")), call).await?;
        if submit {
            self.input(commands::press(&[Key::ENTER]), None, call).await?;
        }
        Ok(self.accepted(&length, call))
    }

    pub async fn navigate(
        &self,
        keys: &str,
        wants_picture: bool,
        call: &Call,
    ) -> Result<(Action, Option<View>), Failure> {
        let keys = parse_sequence(
            keys,
            Key::named,
            "UP DOWN LEFT RIGHT ENTER BACK HOME SEARCH PLAY PAUSE STOP REWIND FASTFORWARD",
        )?;
        let _place = self.admit(Effect::Everyday, call)?;
        let _turn = self.shared.keypad.lock().await;
        self.press_and_look(&keys, wants_picture, call).await
    }

    pub async fn type_on_keyboard(
        &self,
        text: &str,
        rows: &str,
        cursor: &str,
        call: &Call,
    ) -> Result<(Action, Option<View>), Failure> {
        let keys: Vec<_> = Keyboard::parse(rows)?.walk(cursor, text)?.into_iter().map(Key::of_step).collect();
        // An old adbd takes a command of about 1,000 characters.
        if keys.len() > 300 {
            return Err(Failure(format!(
                "That takes {} keys, too many for one call, so none was sent. Send half at a time.",
                keys.len()
            )));
        }
        let _place = self.admit(Effect::Everyday, call)?;
        let _turn = self.shared.keypad.try_lock().map_err(|_| Keyboard::stale_cursor(self.name()))?;
        self.press_and_look(&keys, true, call).await
    }

    async fn press_and_look(
        &self,
        keys: &[Key],
        wants_picture: bool,
        call: &Call,
    ) -> Result<(Action, Option<View>), Failure> {
        self.input(commands::press(keys), None, call).await?;
        let settling = self.timing().settling;
        let view = settling.after_keys(wants_picture, self.view(settling.shoot(|| self.shoot(), call)), call).await;
        Ok((self.accepted(&text::count(keys.len(), "key"), call), view))
    }

    /// Also returns whether the app was then seen in front.
    pub async fn launch(&self, wanted: &str, call: &Call) -> Result<(Action, bool), Failure> {
        let (tv, package, _place) = (self.name(), self.package(wanted)?, self.admit(Effect::Everyday, call)?);
        let resolved = self.read(commands::resolve(&package)).await?;
        let start = match wire::launcher(&resolved, &package) {
            Some(activity) => commands::start(&activity),
            None if resolved.contains("cmd: not found") || resolved.contains("Unknown command") => {
                commands::start_by_monkey(&package)
            }
            None => {
                return Err(Failure(format!(
                    "{package} is not installed on {tv}, or has nothing to open. Look for it with tv_packages."
                )));
            }
        };
        if let Some(error) = wire::launch_error(&self.change(start, None, call).await?) {
            return Err(Failure(format!("{tv} did not open {package}, saying \"{error}\".")));
        }
        let is_in_front = |output: &str| {
            Wakefulness::parse(output) != Some(Wakefulness::Asleep)
                && Activity::in_front(output).is_some_and(|activity| activity.package == package.as_str())
        };
        let is_seen = self.confirm(&[commands::POWER, commands::FOREGROUND].join("; "), is_in_front, call).await;
        self.app_name(package.as_str()).into_iter().for_each(|app| self.notes.attach(app, call));
        if !is_seen {
            call.warn(format!("{package} has not been seen in front. It may still be loading, or {tv} may be asleep."));
        }
        Ok((
            call.done(if is_seen {
                format!("{package} is in front on {tv}")
            } else {
                format!("{tv} accepted the launch of {package}")
            }),
            is_seen,
        ))
    }

    pub async fn set_power(&self, on: bool, call: &Call) -> Result<Action, Failure> {
        let _place = self.admit(if on { Effect::Everyday } else { Effect::PowerOff }, call)?;
        let mut limit = self.shared.power.lock().await;
        let (key, wanted, word) =
            if on { (Key::WAKE, Wakefulness::On, "awake") } else { (Key::SLEEP, Wakefulness::Asleep, "asleep") };
        let (tv, is_so) = (self.name(), |output: &str| Wakefulness::parse(output) == Some(wanted));
        if is_so(&self.read(commands::POWER).await?) {
            return Ok(Action::unchanged(format!("{tv} is already {word}")));
        }
        if on {
            limit.check(tv, Instant::now())?;
        }
        if !call.dry_run() {
            limit.spend(Instant::now());
            on.then(|| self.vigil.begin());
        }
        self.input(commands::press(&[key]), None, call).await?;
        // Some devices leave the network as they fall asleep.
        if self.confirm(commands::POWER, is_so, call).await {
            Ok(call.done(format!("{tv} is {word}")))
        } else if !on && self.current().is_err() {
            Ok(call.done(format!("{tv} took the sleep key and then left the network")))
        } else {
            Err(Failure(format!("{tv} took the key but does not report being {word}. Check its status.")))
        }
    }

    /// Asks until the answer shows a change. A dry run has none to wait for.
    async fn confirm(&self, question: &str, shows: impl Fn(&str) -> bool, call: &Call) -> bool {
        let deadline = Instant::now() + self.timing().confirm;
        while !call.dry_run() && !self.read(question).await.is_ok_and(|output| shows(&output)) {
            if Instant::now() >= deadline {
                return false;
            }
            sleep(self.timing().confirm_poll).await;
        }
        true
    }
}
