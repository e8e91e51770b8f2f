//! Files and variables, parsed once into checked types, and saved without losing anything.

mod fields;
mod folder;
mod http;
mod json;
mod keys;
mod learned;
mod microphone;
mod notes;
mod tvs;
mod vars;

use std::path::Path;

use serde_json::{Map, Value};

pub use folder::{CONFIG, Folder, KEYS, STATE, Stamp, make_private_folder};
pub use http::{AccessSettings, HttpFlags, HttpSettings, PublicHost};
pub use keys::{ClientKey, Keys};
pub use learned::{Calibration, Learned, Moved, TvMemory};
pub use microphone::MicrophoneConfig;
pub use notes::Notes;
pub use tvs::{AllowedApp, CertPin, PLAIN_PORT, TLS_PORT, TvConfig, TvId, VolumeOwnerSetting, WebosConfig};
pub use vars::{Vars, read_env_file};

use crate::device::Failure;
use fields::Fields;

pub type Object = Map<String, Value>;

/// A mistake in a file, variable or flag. It names the place, and ends a command with exit code 2.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub String);

impl ConfigError {
    fn in_file(file: &Path, problem: impl std::fmt::Display) -> Self {
        Self(format!("{}: {problem}", file.display()))
    }
}

/// All that config.json, keys.json and the variables say about the devices.
#[derive(Clone, Debug)]
pub struct Config {
    pub webos: WebosConfig,
    pub keys: Keys,
    pub microphone: Option<MicrophoneConfig>,
}

impl Config {
    pub fn load(folder: &Folder, vars: &Vars) -> Result<Self, ConfigError> {
        let config = Self::parse(&folder.read(CONFIG)?, &folder.file(CONFIG), vars)?;
        Ok(Self { keys: Keys::load(folder)?, ..config })
    }

    /// Checks the contents of a config.json that is, or is about to be, at `file`. The result has no keys.
    pub fn parse(root: &Object, file: &Path, _vars: &Vars) -> Result<Self, ConfigError> {
        let mut fields = Fields::new(root);
        let config = Self {
            webos: WebosConfig::parse(&mut fields, file),
            keys: Keys::default(),
            microphone: fields.get("microphone", MicrophoneConfig::parse),
        };
        fields.finish(config).map_err(|problem| ConfigError::in_file(file, problem))
    }

    /// One for each entry that is disabled.
    pub fn mistakes(&self) -> impl Iterator<Item = Failure> {
        self.webos.tvs.mistakes()
    }

    pub fn is_empty(&self) -> bool {
        self.webos.tvs.entries.is_empty()
    }
}
