//! The rooms, with their names resolved to devices: those in the configuration, and one for each device left over.

use std::sync::Arc;

use super::{Timers, plan::Scene};
use crate::{
    androidtv::{Streamer, Streamers},
    config::{Config, RoomConfig, SourceConfig, Zone},
    device::{Entry, Failure, Name, Roster, fold},
    onkyo::{Receiver, Receivers},
    webos::{Tv, Tvs},
};

/// Devices are held by their place in their roster, so that a plan needs no handles.
#[derive(Clone, Debug)]
pub struct Room {
    pub name: Name,
    pub tv: Option<usize>,
    pub receiver: Option<usize>,
    pub zone: Zone,
    pub tv_input: Option<String>,
    pub tv_audio_input: Option<String>,
    pub sources: Vec<Source>,
    pub scenes: Vec<(Name, Result<Scene, String>)>,
    /// It exists only if its receiver turns out to have this zone.
    pub is_tentative: bool,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: Name,
    pub receiver_input: Option<String>,
    pub tv_input: Option<String>,
    pub streamer: Option<usize>,
    pub app: Option<String>,
}

impl Source {
    /// An app of the TV's own, under another name.
    pub fn is_on_the_tv(&self) -> bool {
        self.streamer.is_none() && self.app.is_some()
    }
}

impl Room {
    fn empty(name: Name) -> Self {
        let (tv, receiver, zone, tv_input, tv_audio_input, sources, scenes, is_tentative) = Default::default();
        Self { name, tv, receiver, zone, tv_input, tv_audio_input, sources, scenes, is_tentative }
    }

    pub fn source(&self, wanted: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.name.folded() == fold(wanted))
    }

    pub fn streamers(&self) -> Vec<usize> {
        let mut streamers: Vec<_> = self.sources.iter().filter_map(|source| source.streamer).collect();
        streamers.sort_unstable();
        streamers.dedup();
        streamers
    }

    /// The TV input on which `source` is seen.
    pub fn tv_input_of<'a>(&'a self, source: &'a Source) -> Option<&'a String> {
        source.tv_input.as_ref().or(self.tv_input.as_ref().filter(|_| source.receiver_input.is_some()))
    }

    fn resolve(written: &RoomConfig, config: &Config) -> Result<Self, String> {
        let mut room = Self {
            zone: written.zone,
            tv_input: written.tv_input.clone(),
            tv_audio_input: written.tv_audio_input.clone(),
            ..Self::empty(written.name.clone())
        };
        room.tv = place(&config.webos.tvs, "tv", written.tv.as_deref())?;
        room.receiver = place(&config.onkyo.receivers, "receiver", written.receiver.as_deref())?;
        for (name, source) in &written.sources {
            room.sources.push(
                room.resolve_source(name, source, config)
                    .map_err(|problem| format!("`sources`: \"{name}\": {problem}"))?,
            );
        }
        if room.tv.is_none() && room.receiver.is_none() && room.streamers().is_empty() {
            return Err("it names no device".into());
        }
        if room.receiver.is_none() && (room.zone != Zone::Main || room.tv_audio_input.is_some()) {
            return Err("`zone` and `tv_audio_input` need a `receiver`".into());
        }
        let located = |name: &Name, problem| format!("{}, scene \"{name}\": {problem}", written.origin);
        let scenes = written.scenes.iter().map(|(name, scene)| {
            (
                name.clone(),
                scene.clone().and_then(|scene| Scene::check(scene, &room)).map_err(|problem| located(name, problem)),
            )
        });
        room.scenes = scenes.collect();
        Ok(room)
    }

    fn resolve_source(&self, name: &Name, written: &SourceConfig, config: &Config) -> Result<Source, String> {
        let SourceConfig { receiver_input, tv_input, app, .. } = written.clone();
        let source = Source {
            name: name.clone(),
            receiver_input,
            tv_input,
            streamer: place(&config.androidtv.devices, "streamer", written.streamer.as_deref())?,
            app,
        };
        if let Some(app) = source.app.as_ref().filter(|_| source.streamer.is_some()) {
            config.androidtv.package(app).map_err(|problem| format!("`app`: {problem}"))?;
        }
        let problem = if *written == SourceConfig::default() {
            "it is empty"
        } else if source.receiver_input.is_some() && self.receiver.is_none() {
            "`receiver_input` needs the room to have a `receiver`"
        } else if (source.tv_input.is_some() || source.is_on_the_tv()) && self.tv.is_none() {
            "it needs the room to have a `tv`"
        } else if self.tv.is_some() && !source.is_on_the_tv() && self.tv_input_of(&source).is_none() {
            "nothing says where it enters the TV; give it, or the room, a `tv_input`"
        } else {
            return Ok(source);
        };
        Err(problem.into())
    }
}

/// A disabled device still has its place, so that the room's other devices work.
fn place<T>(roster: &Roster<T>, key: &str, wanted: Option<&str>) -> Result<Option<usize>, String> {
    let Some(wanted) = wanted else { return Ok(None) };
    let entry = roster
        .find(Some(wanted))
        .map_err(|_| format!("`{key}`: no one {} is called \"{wanted}\"", roster.family.noun))?;
    Ok(roster.entries.iter().position(|each| std::ptr::eq(each, entry)))
}

fn configured(config: &Config) -> Roster<Arc<Room>> {
    let entries = config.rooms.entries.iter().map(|Entry { name, aliases, device, .. }| {
        let room = device.clone().and_then(|written| {
            Room::resolve(&written, config).map_err(|problem| format!("{}: {problem}.", written.origin))
        });
        Entry { name: name.clone(), aliases: aliases.clone(), host: None, device: room.map(Arc::new) }
    });
    Roster { family: config.rooms.family, entries: entries.collect() }
}

/// Every disabled room and scene.
pub fn mistakes(config: &Config) -> Vec<Failure> {
    let rooms = configured(config);
    let scenes = rooms.devices().flat_map(|room| &room.scenes).filter_map(|(_, scene)| scene.clone().err());
    rooms.mistakes().chain(scenes.map(Failure)).collect()
}

/// The rooms for devices that no room names: one for each name, and one for each further zone.
fn add_leftovers(rooms: &mut Roster<Arc<Room>>, config: &Config) {
    let named: Vec<_> = rooms.devices().cloned().collect();
    let mut leftovers: Vec<(Room, Vec<Name>)> = Vec::new();
    let mut add = |name: &Name, kind: &str, aliases: &[Name], put: &dyn Fn(&mut Room)| {
        let is_taken = |name: &Name| rooms.entries.iter().any(|entry| entry.names().any(|known| known == name));
        let name = if is_taken(name) { Name::fixed(&format!("{name} {kind}")) } else { name.clone() };
        let index = leftovers.iter().position(|(room, _)| room.name == name).unwrap_or_else(|| {
            leftovers.push((Room::empty(name), Vec::new()));
            leftovers.len() - 1
        });
        put(&mut leftovers[index].0);
        leftovers[index].1.extend(aliases.iter().filter(|alias| !is_taken(alias)).cloned());
    };
    for (index, tv) in config
        .webos
        .tvs
        .entries
        .iter()
        .enumerate()
        .filter(|(index, _)| named.iter().all(|room| room.tv != Some(*index)))
    {
        add(&tv.name, "TV", &tv.aliases, &|room| room.tv = Some(index));
    }
    for (index, receiver) in config.onkyo.receivers.entries.iter().enumerate() {
        for zone in Zone::ALL
            .into_iter()
            .filter(|zone| named.iter().all(|room| (room.receiver, room.zone) != (Some(index), *zone)))
        {
            let name = if zone == Zone::Main {
                receiver.name.clone()
            } else {
                Name::fixed(&format!("{} {}", receiver.name, zone.name()))
            };
            add(&name, "receiver", &[], &|room| {
                (room.receiver, room.zone, room.is_tentative) =
                    (Some(index), zone, zone != Zone::Main && room.tv.is_none())
            });
        }
    }
    for (index, streamer) in config
        .androidtv
        .devices
        .entries
        .iter()
        .enumerate()
        .filter(|(index, _)| named.iter().all(|room| !room.streamers().contains(index)))
    {
        let source = Source {
            name: streamer.name.clone(),
            receiver_input: None,
            tv_input: None,
            streamer: Some(index),
            app: None,
        };
        add(&streamer.name, "streamer", &streamer.aliases, &|room| room.sources.push(source.clone()));
    }
    rooms.entries.extend(leftovers.into_iter().map(|(room, aliases)| Entry {
        name: room.name.clone(),
        aliases,
        host: None,
        device: Ok(Arc::new(room)),
    }));
}

/// The rooms and every device as of one reload.
pub struct Theater {
    pub(super) rooms: Roster<Arc<Room>>,
    pub tvs: Arc<Tvs>,
    pub receivers: Arc<Receivers>,
    pub streamers: Arc<Streamers>,
    pub(super) timers: Timers,
}

impl Theater {
    pub fn new(
        config: &Config,
        tvs: Arc<Tvs>,
        receivers: Arc<Receivers>,
        streamers: Arc<Streamers>,
        timers: Timers,
    ) -> Self {
        let mut rooms = configured(config);
        add_leftovers(&mut rooms, config);
        Self { rooms, tvs, receivers, streamers, timers }
    }

    pub(super) fn tv(&self, index: usize) -> Result<&Tv, Failure> {
        self.tvs.roster.entries[index].usable()
    }

    pub(super) fn receiver(&self, index: usize) -> Result<&Receiver, Failure> {
        self.receivers.roster.entries[index].usable()
    }

    pub(super) fn streamer(&self, index: usize) -> Result<&Streamer, Failure> {
        self.streamers.roster.entries[index].usable()
    }

    /// The rooms that exist, which takes knowing each receiver's zones.
    pub(super) async fn real_rooms(&self) -> Roster<Arc<Room>> {
        futures_util::future::join_all(self.receivers.roster.devices().map(Receiver::settle)).await;
        let is_real = |room: &Arc<Room>| {
            !room.is_tentative
                || room
                    .receiver
                    .is_some_and(|index| self.receiver(index).is_ok_and(|receiver| receiver.is_usable(room.zone)))
        };
        let entries = self.rooms.entries.iter().filter(|entry| entry.device.as_ref().map_or(true, is_real));
        Roster { family: self.rooms.family, entries: entries.cloned().collect() }
    }

    pub(super) async fn find(&self, wanted: Option<&str>) -> Result<Entry<Arc<Room>>, Failure> {
        match self.rooms.find(wanted) {
            Ok(entry) if !entry.device.as_ref().is_ok_and(|room| room.is_tentative) => Ok(entry.clone()),
            _ => self.real_rooms().await.find(wanted).cloned(),
        }
    }
}
