//! A zone's power, volume, mute and input, and the main zone's listening mode.

use std::sync::atomic::Ordering;

use tokio::time::{Instant, timeout_at};

use super::{
    Receiver,
    exchange::{Setting, Taken},
};
use crate::{
    config::Zone,
    device::{Action, Call, Effect, Failure, VolumeChange, fold, text},
    onkyo::{
        state::{Link, State},
        wire::codes::{self, Control, INPUTS, MODES},
    },
};

impl Receiver {
    /// Sets `code` unless a fresh reading shows that it is already so. Returns what it now is, if it was sent.
    async fn change(
        &self,
        code: &'static str,
        value: u8,
        known: impl Fn(&State) -> Option<u8>,
        what: &str,
        call: &Call,
    ) -> Result<Option<u8>, Failure> {
        let may_be_so = known(&self.state()) == Some(value);
        if may_be_so && self.query(code, call).await?.byte() == Some(value) {
            return Ok(None);
        }
        let echo = if matches!(Control::of_code(code), Some((_, Control::Power))) {
            self.slow_limit()
        } else {
            self.timing().echo
        };
        let before = known(&self.state());
        match self.set(Setting { code, value, before, echo }, call).await? {
            Taken::As(now) => Ok(Some(now)),
            Taken::Refused => Err(Failure(format!(
                "{} refused {what}: it is not available with its present signal or wiring.",
                self.name()
            ))),
            Taken::Ignored => Err(Failure(format!(
                "{} did not confirm {what}, and may or may not have taken it. Check its status.",
                self.name()
            ))),
        }
    }

    pub(super) async fn change_control(
        &self,
        zone: Zone,
        control: Control,
        value: u8,
        what: &str,
        call: &Call,
    ) -> Result<Option<u8>, Failure> {
        self.change(control.code(zone), value, |state| state.zone(zone).get(control), what, call).await
    }

    pub async fn set_power(&self, zone: Zone, on: bool, call: &Call) -> Result<Action, Failure> {
        let _place = self.admit_to(zone, if on { Effect::Everyday } else { Effect::PowerOff }, call).await?;
        let mut limit = self.shared.turns[zone as usize].lock().await;
        let coming_on = &self.shared.coming_on[zone as usize];
        let under_way = *coming_on.borrow();
        if let Some(deadline) = under_way {
            let mut state = self.shared.state.clone();
            let _ = timeout_at(deadline, state.wait_for(|state| state.zone(zone).is_on() == Some(true))).await;
        }
        let (place, word, began) = (self.place(zone), if on { "on" } else { "in standby" }, Instant::now());
        if on && self.state().zone(zone).is_on() != Some(true) {
            limit.check(self.name(), began)?;
            if !call.dry_run() {
                self.shared.vigil.begin();
                coming_on.send_replace(Some(began + self.slow_limit()));
            }
        }
        let what = format!("power {} for {}", if on { "on" } else { "off" }, zone.name());
        let changed = self.change_control(zone, Control::Power, on.into(), &what, call).await;
        coming_on.send_replace(None);
        if on && zone != Zone::Main && !call.dry_run() && self.state().link == Link::Online {
            self.shared.unusable[zone as usize].store(self.state().zone(zone).is_on() != Some(true), Ordering::Relaxed);
        }
        let Some(now) = changed? else {
            self.finish_power_on(zone, on, call).await?;
            return Ok(Action::unchanged(format!("{place} is already {word}")));
        };
        if !call.dry_run() {
            limit.spend(began);
        }
        if (now == 1) != on {
            return Err(Failure(format!(
                "{} refused {what}. A zone is unusable while its amplifiers drive other speakers.",
                self.name()
            )));
        }
        // Let go first, so that the zone can be turned off again while it is being lowered.
        drop(limit);
        self.finish_power_on(zone, on, call).await?;
        Ok(call.done(format!("{place} is {word}")))
    }

    async fn finish_power_on(&self, zone: Zone, on: bool, call: &Call) -> Result<(), Failure> {
        if !on {
            return Ok(());
        }
        call.progress(|| format!("Checking {}'s volume", self.name()));
        self.await_guard().await;
        self.correction_note(&self.state(), zone, self.timing().warm_up * 2)
            .into_iter()
            .for_each(|note| call.warn(note));
        if self.state().link == Link::Online { Ok(()) } else { Err(self.lost()) }
    }

    /// What to tell the owner, if the guard has lowered this zone within `span`.
    pub(super) fn correction_note(&self, state: &State, zone: Zone, span: std::time::Duration) -> Option<String> {
        let (_, raw) =
            state.zone(zone).lowered.filter(|(at, _)| at.elapsed() < span && Some(*at) > state.zone(zone).came_on)?;
        let fate = if state.zone(zone).get(Control::Volume).is_none_or(|now| now == raw) {
            "has not yet taken the correction"
        } else {
            "was lowered"
        };
        Some(format!(
            "{} came on at {}, above its cap of {}, and {fate}. To stop that, lower \"Power On Volume\" in the receiver's setup.",
            self.place(zone),
            state.scale(zone, &self.config).level(raw),
            self.config.caps[zone as usize]
        ))
    }

    /// The start of a change to a zone that must be on.
    pub(super) async fn take_turn(&self, zone: Zone, call: &Call) -> Result<impl Sized, Failure> {
        let place = self.admit_to(zone, Effect::Everyday, call).await?;
        self.await_guard().await;
        let turn = self.shared.turns[zone as usize].lock().await;
        self.require_on(zone, call).await?;
        // Again: the turn may have come straight after another call's power-on.
        self.await_guard().await;
        Ok((place, turn))
    }

    pub async fn set_volume(&self, zone: Zone, change: VolumeChange, call: &Call) -> Result<Action, Failure> {
        let _turn = self.take_turn(zone, call).await?;
        let (place, cap) = (self.place(zone), self.config.caps[zone as usize]);
        self.await_description().await;
        if !self.state().description().is_none_or(|described| described.has_volume(zone)) {
            return Err(Failure(format!(
                "{place} has no volume control; its level is set on the amplifier that it feeds."
            )));
        }
        if matches!(change, VolumeChange::By(_)) && self.state().zone(zone).get(Control::Volume).is_none() {
            self.query(Control::Volume.code(zone), call).await?;
        }
        let (scale, current) = {
            let state = self.state();
            (state.scale(zone, &self.config), state.zone(zone).get(Control::Volume))
        };
        scale.doubt.into_iter().for_each(|doubt| call.warn(format!("For {place}, {doubt}.")));
        let current = current.map(|raw| scale.level(raw));
        let Some(level) = change.in_units_of(scale.unit()).target(current, cap, &place, call)? else {
            return Ok(Action::unchanged(format!("{place}'s volume stays where it is")));
        };
        let raw = scale.raw(level, cap);
        let Some(now) =
            self.change_control(zone, Control::Volume, raw, &format!("a volume for {}", zone.name()), call).await?
        else {
            return Ok(Action::unchanged(format!("{place}'s volume is already {:.1}", scale.level(raw))));
        };
        if now != raw {
            call.warn(format!("{place} was asked for {:.1} and settled on another level.", scale.level(raw)));
        }
        Ok(call.done(format!("{place}'s volume is now {:.1}", scale.level(now))))
    }

    pub async fn set_mute(&self, zone: Zone, muted: bool, call: &Call) -> Result<Action, Failure> {
        let cap = self.config.caps[zone as usize];
        drop(self.admit_to(zone, Effect::Everyday, call).await?);
        // Unmuting must not be a way to a level above the cap.
        let status = self.zone_status(zone);
        if let Some(level) = status.volume.filter(|level| !muted && status.muted == Some(true) && *level > cap) {
            self.set_volume(zone, VolumeChange::To(cap), call).await?;
            call.warn(format!(
                "{} was muted at {level}, above its cap, so the volume goes to {cap} first.",
                self.place(zone)
            ));
        }
        let _turn = self.take_turn(zone, call).await?;
        let (place, word) = (self.place(zone), if muted { "muted" } else { "unmuted" });
        match self.change_control(zone, Control::Mute, muted.into(), &format!("mute for {}", zone.name()), call).await?
        {
            None => Ok(Action::unchanged(format!("{place} is already {word}"))),
            Some(now) if (now == 1) == muted => Ok(call.done(format!("{place} is {word}"))),
            Some(_) => Err(Failure(format!("{place} would not be {word}. Check its status."))),
        }
    }

    /// The input that a standard name, the owner's label or a code such as `SLI2C` means in `zone`.
    pub fn find_input(&self, zone: Zone, wanted: &str) -> Result<u8, Failure> {
        let state = self.state();
        let inputs: Vec<(u8, &str)> = match state.description().filter(|described| !described.inputs.is_empty()) {
            Some(described) => described
                .inputs
                .iter()
                .filter(|input| input.reaches(zone))
                .map(|input| (input.code, input.label.as_str()))
                .collect(),
            None => INPUTS
                .0
                .iter()
                .filter(|(_, code)| zone != Zone::Main || *code != codes::SAME_AS_MAIN)
                .map(|(_, code)| (*code, ""))
                .collect(),
        };
        let (folded, standard) = (fold(wanted), INPUTS.code(wanted));
        let is_meant = |(code, label): &&(u8, &str)| {
            // Some models have one input for both bands.
            let is_its_tuner = *code == codes::TUNER
                && matches!(standard, Some(codes::FM | codes::AM))
                && inputs.iter().all(|(other, _)| Some(*other) != standard);
            Some(*code) == standard
                || is_its_tuner
                || (!folded.is_empty() && fold(label) == folded)
                || folded == format!("sli{code:02x}")
        };
        let show = |(code, label): &(u8, &str)| match INPUTS.show("SLI", *code) {
            name if label.is_empty() || fold(label) == fold(&name) => name,
            name => format!("{name} (\"{label}\")"),
        };
        match inputs.iter().filter(is_meant).collect::<Vec<_>>().as_slice() {
            [(code, _)] => Ok(*code),
            [] => Err(Failure(format!(
                "{} has no input {}. Choose from: {}.",
                self.place(zone),
                text::quote(wanted),
                text::list(inputs.iter().map(show))
            ))),
            several => {
                let choices = text::list(several.iter().map(|input| format!("SLI{:02X} for {}", input.0, show(input))));
                Err(Failure(format!(
                    "{} could mean several inputs of {}. Give one of: {choices}.",
                    text::quote(wanted),
                    self.name()
                )))
            }
        }
    }

    pub async fn set_input(&self, zone: Zone, wanted: &str, call: &Call) -> Result<Action, Failure> {
        let _turn = self.take_turn(zone, call).await?;
        // The owner may have renamed an input since we last read them.
        if self.find_input(zone, wanted).is_err() && self.state().description().is_some() {
            self.try_query("NRI", self.timing().echo, call).await?;
        }
        let (place, code) = (self.place(zone), self.find_input(zone, wanted)?);
        let name = INPUTS.show("SLI", code);
        let Some(now) = self.change_control(zone, Control::Input, code, &format!("the input {name}"), call).await?
        else {
            return Ok(Action::unchanged(format!("{place} is already on {name}")));
        };
        if now != code && !(codes::is_net(now) && codes::is_net(code)) {
            return Err(Failure(format!("{place} was asked for {name} but is on {}.", INPUTS.show("SLI", now))));
        }
        let others: Vec<_> =
            self.state().listeners(codes::is_net).into_iter().filter(|other| *other != zone).map(Zone::name).collect();
        if codes::is_net(code) && !others.is_empty() {
            call.warn(format!(
                "{} has one network player, so {} plays the same as {}.",
                self.name(),
                zone.name(),
                text::list(others)
            ));
        }
        Ok(call.done(format!("{place} is now on {name}")))
    }

    pub async fn set_listening_mode(&self, wanted: &str, call: &Call) -> Result<Action, Failure> {
        let unknown = || {
            Failure(format!(
                "{} is not a listening mode. Choose from: {}.",
                text::quote(wanted),
                text::list(MODES.names())
            ))
        };
        let (receiver, code) = (self.name(), MODES.code(wanted).ok_or_else(unknown)?);
        let _turn = self.take_turn(Zone::Main, call).await?;
        let name = MODES.show("LMD", code);
        let Some(now) = self.change("LMD", code, |state| state.mode, &format!("the mode {name}"), call).await? else {
            return Ok(Action::unchanged(format!("{receiver}'s listening mode is already {name}")));
        };
        if now != code {
            call.warn(format!("{receiver} was asked for {name} and chose another mode for this signal."));
        }
        Ok(call.done(format!("{receiver}'s listening mode is now {}", MODES.show("LMD", now))))
    }

    /// Every zone that is on, main last, so that the network side stays up for the others.
    pub async fn turn_all_off(&self, call: &Call) -> Result<Action, Failure> {
        drop(self.admit(Effect::PowerOff, call).await?);
        let zones: Vec<_> = {
            let state = self.state();
            let is_coming_on = |zone: Zone| self.shared.coming_on[zone as usize].borrow().is_some();
            state
                .zones()
                .filter(|&zone| zone == Zone::Main || state.zone(zone).is_on() == Some(true) || is_coming_on(zone))
                .collect()
        };
        let mut results = Vec::new();
        for zone in zones.into_iter().rev() {
            results.push(self.set_power(zone, false, call).await);
        }
        Action::of_all(results)
    }
}
