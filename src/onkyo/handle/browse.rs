//! Opening a service, walking its menus and starting a station, and the same for the tuner's presets.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Receiver;
use crate::{
    config::Zone,
    device::{Action, Call, Effect, Failure, fold, text},
    onkyo::{
        actor::{Ear, Purpose},
        wire::{
            Item, ItemKind, Message, Preset, Screen, ScreenKind, choose,
            codes::{self, Control, SERVICES, canonical_service},
            read_page,
        },
    },
};

/// A hundred items take 0.3 s, and 700 in one reply 5 s (O-MENU-LISTS).
const PAGE: usize = 100;
const MOST_READ: usize = 5000;
const MOST_LISTED: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Net(u8),
    Fm,
    Am,
}

impl Service {
    pub const DEFAULT: &str = "pandora";

    pub fn names() -> impl Iterator<Item = &'static str> {
        SERVICES.names().chain(["fm", "am"])
    }

    pub fn named(name: &str) -> Result<Self, Failure> {
        match fold(name).as_str() {
            "fm" => Ok(Self::Fm),
            "am" => Ok(Self::Am),
            _ => (SERVICES.code(name).map(Self::Net)).ok_or_else(|| {
                Failure(format!("{} is not a service. Choose from: {}.", text::quote(name), text::list(Self::names())))
            }),
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Net(code) => SERVICES.name(*code).unwrap_or("net"),
            Self::Fm => "fm",
            Self::Am => "am",
        })
    }
}

/// A place in a service's menus, and the zone for whose sake we go there.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub service: Service,
    pub folder: Vec<String>,
    pub zone: Option<Zone>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Listing {
    pub playable: Vec<String>,
    pub folders: Vec<String>,
    pub truncated: Option<String>,
    pub message: Option<String>,
}

impl Listing {
    fn of(items: &[Item], total: usize) -> Self {
        let titles =
            |kind| items.iter().filter(|item| item.kind == kind).map(|item| item.title.clone()).collect::<Vec<_>>();
        let (mut playable, mut folders) = (titles(ItemKind::Playable), titles(ItemKind::Folder));
        let is_cut = playable.len().max(folders.len()) > MOST_LISTED || items.len() < total;
        let message = (playable.is_empty() && folders.is_empty()).then(|| {
            format!(
                "Nothing here can be played. It says: {}",
                text::clean(&titles(ItemKind::Other).join(" / "), text::MESSAGE)
            )
        });
        playable.truncate(MOST_LISTED);
        folders.truncate(MOST_LISTED);
        let truncated = is_cut
            .then(|| format!("Only the first of {total} items are shown. The others can still be played by name."));
        Self { playable, folders, truncated, message }
    }
}

impl Receiver {
    pub async fn select_service(&self, tuning: &Tuning, call: &Call) -> Result<Action, Failure> {
        let Service::Net(service) = tuning.service else {
            return self.set_input(tuning.zone.unwrap_or_default(), &tuning.service.to_string(), call).await;
        };
        let _place = self.admit(Effect::Everyday, call).await?;
        let _walk = self.shared.menu.lock().await;
        self.open(service, false, call).await?;
        self.warn_of_listeners(tuning.zone, call);
        Ok(call.done(format!("{} shows {}; nothing has been started", self.name(), tuning.service)))
    }

    pub async fn list_stations(&self, tuning: &Tuning, may_interrupt: bool, call: &Call) -> Result<Listing, Failure> {
        let Service::Net(service) = tuning.service else {
            let _place = self.admit(Effect::Read, call).await?;
            return Ok(Listing {
                playable: self.presets(tuning, call).await?.iter().map(Preset::title).collect(),
                ..Listing::default()
            });
        };
        let _place = self.admit(Effect::Everyday, call).await?;
        let _walk = self.shared.menu.lock().await;
        if !may_interrupt {
            self.refuse_to_interrupt(service, call).await?;
        }
        let Some(screen) = self.walk(service, &tuning.folder, call).await? else {
            return Ok(Listing {
                message: Some("Dry run: listing would have to open the service, so it was not done.".into()),
                ..Listing::default()
            });
        };
        Ok(Listing::of(&self.items(&screen, call).await?, screen.items))
    }

    /// Opening another service stops the music (O-NET-SHARED).
    async fn refuse_to_interrupt(&self, service: u8, call: &Call) -> Result<(), Failure> {
        if self.state().player.state.is_none() && !self.state().listeners(|_| true).is_empty() {
            let limit = self.timing().echo;
            tokio::try_join!(self.try_query("NST", limit, call), self.try_query("NMS", limit, call))?;
        }
        let player = &self.state().player;
        if !matches!(player.state, Some("playing" | "paused")) || player.service.map(canonical_service) == Some(service)
        {
            return Ok(());
        }
        Err(Failure(format!(
            "{} is playing {}, which opening {} would stop. Ask the user first, then call again with interrupt=true.",
            self.name(),
            player.service.and_then(codes::service_name).unwrap_or("something else"),
            Service::Net(service)
        )))
    }

    pub async fn play_station(&self, tuning: &Tuning, station: &str, call: &Call) -> Result<Action, Failure> {
        let Service::Net(service) = tuning.service else { return self.play_preset(tuning, station, call).await };
        let _place = self.admit(Effect::Everyday, call).await?;
        let _walk = self.shared.menu.lock().await;
        let Some(screen) = self.walk(service, &tuning.folder, call).await? else { return Ok(call.done(String::new())) };
        let item = self.find_item(&screen, ItemKind::Playable, station, call).await?;
        let mut ear = self.select(&screen, &item, call).await?;
        let (mut is_on_screen, receiver) = (false, self.name());
        let started =
            self.listen(&mut ear, self.slow_limit(), |message| match (message.code.as_str(), screen_of(&message)) {
                ("NST", _) if message.parameter.starts_with('P') => Some(Ok(())),
                (_, Some(screen)) if screen.kind == ScreenKind::Question || screen.complaint().is_some() => {
                    Some(Err(screen))
                }
                (_, screen) => {
                    is_on_screen |= screen.is_some_and(|screen| screen.kind == ScreenKind::Playback);
                    // From one station to the next the state stays "playing", and need not be pushed again.
                    (is_on_screen && message.code == "NTM" && self.state().player.state == Some("playing"))
                        .then_some(Ok(()))
                }
            });
        match started.await? {
            Some(Ok(())) => {
                self.warn_of_listeners(tuning.zone, call);
                Ok(call.done(format!("{receiver} is playing \"{}\" on {}", item.title, tuning.service)))
            }
            Some(Err(screen)) => Err(self.objection(&screen, ear).await),
            None => Err(Failure(format!(
                "{receiver} selected \"{}\" but has not started playing. Check what is playing.",
                item.title
            ))),
        }
    }

    /// The service's top screen. A dry run has none.
    async fn open(&self, service: u8, needs_list: bool, call: &Call) -> Result<Option<Screen>, Failure> {
        let (receiver, code) = (self.name(), self.offered_code(service)?);
        if self.state().listeners(|_| true).is_empty() {
            self.require_on(Zone::Main, call).await?;
        }
        self.await_guard().await;
        for round in 1.. {
            let (is_warming_up, purpose) =
                (self.is_warming_up(), if round == 1 { Purpose::Change } else { Purpose::Repeat });
            let mut ear = self.send(format!("NSV{code:02X}0"), purpose, call).await?;
            if call.dry_run() {
                return Ok(None);
            }
            // There is no echo; the service's screen is the confirmation.
            let is_its = |screen: &Screen| canonical_service(screen.service) == service;
            let mut heard =
                self.listen(&mut ear, self.config.timeout, |message| screen_of(&message).filter(is_its)).await?;
            let is_final = |screen: &Screen| {
                !needs_list || screen.kind == ScreenKind::Question || (screen.is_ready_list() && screen.is_service_top)
            };
            if heard.as_ref().is_some_and(|screen| !is_final(screen)) {
                heard = self
                    .listen(&mut ear, self.slow_limit(), |message| {
                        screen_of(&message).filter(|screen| is_its(screen) && is_final(screen))
                    })
                    .await?;
            }
            match heard {
                Some(screen) if screen.kind == ScreenKind::Question => return Err(self.objection(&screen, ear).await),
                Some(screen) => return Ok(Some(screen)),
                None if is_warming_up => call.progress(|| format!("Waiting for {receiver} to warm up")),
                None => break,
            }
        }
        Err(Failure(format!(
            "{receiver} did not open {}. It may need a zone on the `net` input first.",
            Service::Net(service)
        )))
    }

    fn offered_code(&self, service: u8) -> Result<u8, Failure> {
        let state = self.state();
        let Some(offered) =
            state.description().map(|described| &described.services).filter(|offered| !offered.is_empty())
        else {
            return Ok(service);
        };
        offered.iter().map(|(code, _)| *code).find(|code| canonical_service(*code) == service).ok_or_else(|| {
            let names = text::list(offered.iter().filter_map(|(code, _)| SERVICES.name(canonical_service(*code))));
            Failure(format!("{} does not offer {}. Choose from: {names}.", self.name(), Service::Net(service)))
        })
    }

    async fn objection(&self, screen: &Screen, mut ear: Ear) -> Failure {
        if let Some(complaint) = screen.complaint().filter(|_| screen.kind != ScreenKind::Question) {
            return Failure(format!("{} says \"{complaint}\". Try something else.", self.name()));
        }
        // The popup's own text follows its screen, on models that send it at all.
        let popup = self.listen(&mut ear, self.timing().echo / 2, |message| {
            (message.code == "NCP").then(|| self.state().player.popup.clone())
        });
        let says = popup.await.ok().flatten().flatten().unwrap_or_else(|| screen.title.clone());
        Failure(format!(
            "{} shows a popup: \"{says}\". If the service is signed out, its owner must sign in from Onkyo's app.",
            self.name()
        ))
    }

    async fn walk(&self, service: u8, folders: &[String], call: &Call) -> Result<Option<Screen>, Failure> {
        let Some(mut screen) = self.open(service, true, call).await? else { return Ok(None) };
        for folder in folders {
            let item = self.find_item(&screen, ItemKind::Folder, folder, call).await?;
            let mut ear = self.select(&screen, &item, call).await?;
            // The old layer's screen keeps arriving meanwhile (O-NLSI).
            let is_next = |next: &Screen| {
                next.kind == ScreenKind::Question
                    || (next.is_ready_list() && next.service == screen.service && next.layer > screen.layer)
            };
            let next = self.listen(&mut ear, self.slow_limit(), |message| screen_of(&message).filter(is_next)).await?;
            screen = next.ok_or_else(|| {
                Failure(format!("{} did not open the folder \"{}\". Try again.", self.name(), item.title))
            })?;
            if screen.kind == ScreenKind::Question {
                return Err(self.objection(&screen, ear).await);
            }
        }
        Ok(Some(screen))
    }

    async fn items(&self, screen: &Screen, call: &Call) -> Result<Vec<Item>, Failure> {
        let (mut items, total) = (Vec::new(), screen.items.min(MOST_READ));
        while items.len() < total {
            let (start, sequence) = (items.len(), format!("{:04X}", fastrand::u16(..)));
            let request = format!("NLAL{sequence}{:02X}{start:04X}{:04X}", screen.layer, PAGE.min(total - start));
            let mut ear = self.send(request, Purpose::Query, call).await?;
            let is_ours = |message: &Message| {
                message.code == "NLA"
                    && (message.is_refusal()
                        || message.parameter.get(1..5).is_some_and(|its| its.eq_ignore_ascii_case(&sequence)))
            };
            let page = self
                .listen(&mut ear, self.slow_limit(), |message| {
                    is_ours(&message).then(|| read_page(&message.parameter, start))
                })
                .await?;
            let page = page.flatten().filter(|page| !page.is_empty());
            items.extend(page.ok_or_else(|| {
                Failure(format!("{} did not list its menu. Try once more; some older models cannot.", self.name()))
            })?);
        }
        Ok(items)
    }

    async fn find_item(&self, screen: &Screen, kind: ItemKind, wanted: &str, call: &Call) -> Result<Item, Failure> {
        let (candidates, others): (Vec<_>, Vec<_>) =
            self.items(screen, call).await?.into_iter().partition(|item| item.kind == kind);
        let noun = if kind == ItemKind::Folder { "folder" } else { "station" };
        choose(&candidates, |item| item.title.clone(), wanted, noun).cloned().map_err(|Failure(problem)| {
            let folders = text::list(
                others
                    .iter()
                    .filter(|item| item.kind == ItemKind::Folder)
                    .take(15)
                    .map(|item| format!("\"{}\"", item.title)),
            );
            Failure(format!(
                "On {}: {problem}{}",
                self.name(),
                if folders.is_empty() { String::new() } else { format!(" Folders here: {folders}.") }
            ))
        })
    }

    /// The remote and the phone app move the same menu, and a number means something else in any other list.
    async fn select(&self, screen: &Screen, item: &Item, call: &Call) -> Result<Ear, Failure> {
        let position =
            |screen: &Screen| (screen.service, screen.kind, screen.layer, screen.items, screen.title.clone());
        if self.state().player.screen.as_ref().map(position) != Some(position(screen)) {
            return Err(Failure(format!(
                "Someone else moved {}'s menu meanwhile, so nothing was selected. Try again.",
                self.name()
            )));
        }
        self.send(format!("NLSI{:05}", item.number), Purpose::Change, call).await
    }

    fn warn_of_listeners(&self, own: Option<Zone>, call: &Call) {
        let (receiver, listeners) = (self.name(), self.state().listeners(codes::is_net));
        let others: Vec<_> = listeners.iter().filter(|zone| Some(**zone) != own).map(|zone| zone.name()).collect();
        if listeners.is_empty() {
            call.warn(format!("No zone of {receiver} is on the `net` input, so nobody hears this."));
        } else if others.len() > usize::from(own.is_none()) {
            call.warn(format!(
                "{receiver} has one network player, so this also changes what is heard in: {}.",
                text::list(others)
            ));
        }
    }

    async fn presets(&self, tuning: &Tuning, call: &Call) -> Result<Vec<Preset>, Failure> {
        if !tuning.folder.is_empty() {
            return Err(Failure(format!("`folder`: {} has only presets.", tuning.service)));
        }
        if self.state().description().is_some() {
            self.try_query("NRI", self.timing().echo, call).await?;
        }
        let described = self
            .state()
            .description()
            .cloned()
            .ok_or_else(|| Failure(format!("{} does not list its presets.", self.name())))?;
        Ok(described
            .presets
            .iter()
            .filter(|preset| preset.is_used() && preset.is_fm == (tuning.service == Service::Fm))
            .cloned()
            .collect())
    }

    /// The band's input comes first (O-TUNER).
    async fn play_preset(&self, tuning: &Tuning, station: &str, call: &Call) -> Result<Action, Failure> {
        let (zone, _place) = (tuning.zone.unwrap_or_default(), self.admit(Effect::Everyday, call).await?);
        let presets = self.presets(tuning, call).await?;
        let number = station.trim().trim_start_matches("preset").trim().parse::<f64>().ok();
        let is_it = |preset: &&Preset| {
            number.is_some_and(|number| number == f64::from(preset.number) || preset.frequency.parse() == Ok(number))
        };
        let by_name = || {
            presets.iter().find(|preset| {
                !preset.name.is_empty()
                    && fold(&preset.name) == fold(station)
                    && presets.iter().filter(|other| other.name == preset.name).count() == 1
            })
        };
        let preset = presets
            .iter()
            .find(is_it)
            .or_else(by_name)
            .map_or_else(|| choose(&presets, Preset::title, station, "preset"), Ok)?;
        self.set_input(zone, &tuning.service.to_string(), call).await?;
        let _turn = self.take_turn(zone, call).await?;
        let now = self.change_control(zone, Control::Preset, preset.number, "the preset", call).await?;
        if now.is_some_and(|now| now != preset.number) {
            return Err(Failure(format!("{} did not recall \"{}\". Check its status.", self.name(), preset.title())));
        }
        if self.state().listeners(|input| matches!(input, codes::FM | codes::AM | codes::TUNER)).len() > 1 {
            call.warn(format!("{} has one tuner, so another zone hears this too.", self.name()));
        }
        let detail = format!("{} is on {}", self.place(zone), preset.title());
        Ok(if call.sent().is_empty() { Action::unchanged(detail) } else { call.done(detail) })
    }
}

fn screen_of(message: &Message) -> Option<Screen> {
    Screen::parse(&message.parameter).filter(|_| message.code == "NLT")
}
