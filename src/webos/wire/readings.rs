//! What a TV's replies and pushes mean.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Channel, Payload, uri};
use crate::device::{
    MacAddr,
    text::{LABEL, MESSAGE, clean},
};

pub const LIVE_TV: &str = "com.webos.app.livetv";

const MOST_APPS: usize = 2000;
const MOST_INPUTS: usize = 32;

/// Something that a TV can be asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Power,
    Foreground,
    Volume,
    AudioStatus,
    SoundOutput,
    Inputs,
    NowPlaying,
    Apps,
    System,
    Channel,
}

impl Topic {
    /// Not the apps: their list can be huge, and changes to it come in another shape (W-LAUNCH-DELTA).
    pub const SUBSCRIBED: [Self; 7] = [
        Self::Power,
        Self::Foreground,
        Self::Volume,
        Self::AudioStatus,
        Self::SoundOutput,
        Self::Inputs,
        Self::NowPlaying,
    ];

    /// Those that any TV that is on can be asked.
    pub const DESCRIBING: [Self; 9] = [
        Self::System,
        Self::Power,
        Self::Foreground,
        Self::AudioStatus,
        Self::Volume,
        Self::Apps,
        Self::Inputs,
        Self::SoundOutput,
        Self::NowPlaying,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::DESCRIBING.into_iter().chain([Self::Channel])
    }

    pub fn uri(self) -> &'static str {
        match self {
            Self::Power => uri::POWER_STATE,
            Self::Foreground => uri::FOREGROUND,
            Self::Volume => uri::VOLUME,
            Self::AudioStatus => uri::AUDIO_STATUS,
            Self::SoundOutput => uri::SOUND_OUTPUT,
            Self::Inputs => uri::INPUTS,
            Self::NowPlaying => uri::NOW_PLAYING,
            Self::Apps => uri::LAUNCH_POINTS,
            Self::System => uri::SYSTEM_INFO,
            Self::Channel => uri::CURRENT_CHANNEL,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PowerPhase {
    On,
    ScreenOff,
    /// On its way off, whatever `state` says.
    Leaving,
    /// On its way on.
    Arriving,
    Asleep,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PowerReading {
    pub raw: String,
    pub phase: PowerPhase,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct App {
    pub id: String,
    pub title: String,
    pub system: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub id: String,
    /// The owner's own name for it, if they gave one.
    pub label: String,
    pub app_id: String,
    pub connected: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Playback {
    pub app_id: String,
    pub play_state: String,
}

/// The latest that a TV has said. `None` means not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Readings {
    pub model: Option<String>,
    pub power: Option<PowerReading>,
    pub foreground: Option<String>,
    pub volume: Option<u8>,
    pub muted: Option<bool>,
    pub sound_output: Option<String>,
    pub inputs: Option<Arc<[Input]>>,
    pub apps: Option<Arc<[App]>>,
    pub playing: Option<Playback>,
    channel: Option<Channel>,
}

impl Readings {
    /// Takes in a reply or push. One that cannot be read leaves its topic unknown, not outdated.
    pub fn apply(&mut self, topic: Topic, payload: &Payload) {
        let text = |field, longest| payload.text(field).map(|text| clean(&text, longest));
        match topic {
            Topic::Power => self.power = power(payload),
            Topic::Foreground => self.foreground = text("appId", MESSAGE),
            Topic::Volume | Topic::AudioStatus => match payload.read() {
                Some(audio) => self.apply_audio(audio),
                None => self.forget(Topic::Volume),
            },
            Topic::SoundOutput => self.sound_output = text("soundOutput", LABEL),
            Topic::Inputs => self.inputs = inputs(payload),
            Topic::NowPlaying => self.playing = playback(payload),
            Topic::Channel => self.channel = Channel::current(payload),
            Topic::Apps => self.apps = apps(payload),
            Topic::System => self.model = text("modelName", LABEL).or(self.model.take()),
        }
    }

    pub fn forget(&mut self, topic: Topic) {
        match topic {
            Topic::Volume => (self.volume, self.muted) = (None, None),
            // The other audio topic still covers it.
            Topic::AudioStatus => {}
            _ => self.apply(topic, &Payload::default()),
        }
    }

    /// Both shapes of W-VOLUME-SHAPES. A push may hold only what changed.
    fn apply_audio(&mut self, audio: Audio) {
        let nested = audio.volume_status.map_or_else(Audio::default, |nested| *nested);
        if let Some(level) = nested.volume.or(audio.volume) {
            self.volume = u8::try_from(level).ok().filter(|level| *level <= 100);
        }
        self.muted = nested.mute_status.or(audio.muted).or(audio.mute).or(self.muted);
        if let Some(output) = nested.sound_output {
            self.sound_output = Some(clean(&output, LABEL));
        }
    }

    pub fn is_live_tv(&self) -> bool {
        self.foreground.as_deref() == Some(LIVE_TV)
    }

    pub fn channel(&self) -> Option<&Channel> {
        self.channel.as_ref().filter(|_| self.is_live_tv())
    }

    /// The input whose app is in front (W-INPUT-IDS).
    pub fn input(&self) -> Option<&Input> {
        self.inputs.as_deref()?.iter().find(|input| Some(&input.app_id) == self.foreground.as_ref())
    }

    pub fn title_of(&self, app_id: &str) -> Option<&str> {
        let input = self.inputs.as_deref().unwrap_or_default().iter().find(|input| input.app_id == app_id);
        let app = || self.apps.as_deref()?.iter().find(|app| app.id == app_id);
        let built_in = || match app_id {
            "com.webos.app.home" => Some("Home"),
            LIVE_TV => Some("Live TV"),
            _ => None,
        };
        input.map(|input| input.label.as_str()).or_else(|| app().map(|app| app.title.as_str())).or_else(built_in)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Audio {
    volume: Option<i64>,
    mute: Option<bool>,
    muted: Option<bool>,
    mute_status: Option<bool>,
    sound_output: Option<String>,
    volume_status: Option<Box<Audio>>,
}

/// `state` lags behind `processing`, which also carries noise such as screen savers (W-POWER-PROCESSING).
fn power(payload: &Payload) -> Option<PowerReading> {
    let state = clean(&payload.text("state")?, LABEL);
    let processing = clean(&payload.text("processing").unwrap_or_default(), LABEL);
    let direction = payload.text("onOff");
    let is_leaving = direction.as_deref() == Some("off")
        || ["Power Off", "Standby", "Suspend"].iter().any(|step| processing.contains(step));
    let phase = match state.as_str() {
        "Active" | "Screen Saver" | "Screen Off" if is_leaving => PowerPhase::Leaving,
        "Active" | "Screen Saver" => PowerPhase::On,
        "Screen Off" => PowerPhase::ScreenOff,
        _ if direction.as_deref() == Some("on") || processing.contains("Resume") => PowerPhase::Arriving,
        _ => PowerPhase::Asleep,
    };
    Some(PowerReading {
        raw: if is_leaving && !processing.is_empty() { format!("{state} ({processing})") } else { state },
        phase,
    })
}

/// The fields that we use of an entry in any of the TV's lists.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: Option<String>,
    title: Option<String>,
    label: Option<String>,
    app_id: Option<String>,
    lptype: Option<String>,
    play_state: Option<String>,
    system_app: Option<bool>,
    connected: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lists {
    launch_points: Option<Vec<Listed>>,
    devices: Option<Vec<Listed>>,
    foreground_app_info: Option<Vec<Listed>>,
}

/// Bookmarks reuse the browser's or an input's id, so they are left out (W-LAUNCH-POINTS).
fn apps(payload: &Payload) -> Option<Arc<[App]>> {
    let mut seen = HashSet::new();
    let points = payload.read::<Lists>()?.launch_points?.into_iter();
    let apps =
        points.filter(|point| point.lptype.as_deref().is_none_or(|kind| kind == "default")).filter_map(|point| {
            let id = clean(&point.id?, MESSAGE);
            let title = clean(point.title.as_deref().unwrap_or(&id), LABEL);
            seen.insert(id.clone()).then_some(App { id, title, system: point.system_app == Some(true) })
        });
    Some(apps.take(MOST_APPS).collect())
}

fn inputs(payload: &Payload) -> Option<Arc<[Input]>> {
    let inputs = payload.read::<Lists>()?.devices?.into_iter().filter_map(|device| {
        let id = clean(&device.id?, MESSAGE);
        let label = clean(device.label.as_deref().unwrap_or(&id), LABEL);
        Some(Input { id, label, app_id: clean(&device.app_id?, MESSAGE), connected: device.connected })
    });
    Some(inputs.take(MOST_INPUTS).collect())
}

fn playback(payload: &Payload) -> Option<Playback> {
    payload.read::<Lists>()?.foreground_app_info?.into_iter().find_map(|media| {
        Some(Playback { app_id: clean(&media.app_id?, MESSAGE), play_state: clean(&media.play_state?, LABEL) })
    })
}

/// The wired and Wi-Fi addresses. Nothing says which is in use, so both are woken (W-MAC-SOURCE).
pub fn macs(network_info: &Payload) -> Vec<MacAddr> {
    let info: serde_json::Value = network_info.read().unwrap_or_default();
    ["wiredInfo", "wifiInfo"].iter().filter_map(|link| info[link]["macAddress"].as_str()?.parse().ok()).collect()
}

/// Whether the TV's volume is what is heard. The list of outputs is open, so unknown ones are not (W-SOUND-OUTPUT).
pub fn is_tv_speaker(output: &str) -> bool {
    matches!(
        output,
        "tv_speaker" | "headphone" | "tv_speaker_headphone" | "tv_external_speaker" | "tv_external_headphone"
    )
}

pub fn major_version(platform: &str) -> Option<u32> {
    platform.split('.').next()?.parse().ok()
}

/// The system text field that has focus (W-IME-FOCUS).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextField {
    /// In UTF-16 units. Withheld for passwords, and by older sets (W-IME-LENGTH).
    pub length: Option<u64>,
}

impl TextField {
    pub fn focused(keyboard: &Payload) -> Option<Self> {
        let keyboard: serde_json::Value = keyboard.read()?;
        let widget = &keyboard["currentWidget"];
        (widget["focus"] == true).then(|| Self { length: widget["surroundingTextLength"].as_u64() })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{super::Frame, *};

    fn after(pushes: &[(Topic, Value)]) -> Readings {
        let mut readings = Readings::default();
        for (topic, payload) in pushes {
            let frame = Frame::parse(&json!({"type": "response", "payload": payload}).to_string());
            let Some(Frame::Reply { result: Ok(payload), .. }) = frame else { panic!("{frame:?}") };
            readings.apply(*topic, &payload);
        }
        readings
    }

    #[test]
    fn power_reads_both_fields() {
        for (payload, expected) in [
            (json!({"state": "Active"}), PowerPhase::On),
            (json!({"state": "Screen Saver"}), PowerPhase::On),
            (json!({"state": "Active", "processing": "Request Screen Saver"}), PowerPhase::On),
            (json!({"state": "Active", "processing": "Screen On"}), PowerPhase::On),
            (json!({"state": "Screen Off"}), PowerPhase::ScreenOff),
            (json!({"state": "Active", "processing": "Request Power Off Logo"}), PowerPhase::Leaving),
            (json!({"state": "Active", "processing": "Prepare Suspend"}), PowerPhase::Leaving),
            (json!({"state": "Screen Off", "onOff": "off"}), PowerPhase::Leaving),
            (json!({"state": "Active Standby"}), PowerPhase::Asleep),
            (json!({"state": "Suspend", "processing": "Prepare Resume"}), PowerPhase::Arriving),
            (json!({"state": "Something New"}), PowerPhase::Asleep),
        ] {
            assert_eq!(after(&[(Topic::Power, payload.clone())]).power.unwrap().phase, expected, "{payload}");
        }
    }

    #[test]
    fn volume_comes_flat_nested_or_in_part() {
        let flat = (Topic::Volume, json!({"volume": 12, "muted": false}));
        let readings = after(&[flat.clone(), (Topic::Volume, json!({"muted": true, "changed": ["muted"]}))]);
        assert_eq!((readings.volume, readings.muted), (Some(12), Some(true)));
        let nested = json!({"volumeStatus": {"volume": 9, "muteStatus": false, "soundOutput": "lineout"}});
        let readings = after(&[(Topic::Volume, nested)]);
        assert_eq!((readings.volume, readings.sound_output.as_deref()), (Some(9), Some("lineout")));
        assert_eq!(after(&[flat, (Topic::AudioStatus, json!({"volume": -1}))]).volume, None);
    }

    #[test]
    fn an_unreadable_push_makes_its_topic_unknown() {
        let readings =
            after(&[(Topic::Foreground, json!({"appId": "netflix"})), (Topic::Foreground, json!({"appId": 7}))]);
        assert_eq!(readings.foreground, None);
    }
}
