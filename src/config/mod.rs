//! Files and variables, parsed once into checked types, and saved without losing anything.

mod fields;
mod folder;
mod http;
mod json;
mod keys;
mod learned;
mod tvs;
mod vars;

use std::path::Path;

use serde_json::{Map, Value};

pub use folder::{CONFIG, Folder, KEYS, STATE, Stamp, make_private_folder};
pub use http::{AccessSettings, HttpFlags, HttpSettings, PublicHost};
pub use keys::{ClientKey, Keys};
pub use learned::{Learned, Moved, TvMemory};
pub use tvs::{AllowedApp, CertPin, PLAIN_PORT, TLS_PORT, TvConfig, TvId, VolumeOwnerSetting, WebosConfig};
pub use vars::Vars;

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

/// All that config.json and keys.json say.
#[derive(Clone, Debug)]
pub struct Config {
    pub webos: WebosConfig,
    pub keys: Keys,
}

impl Config {
    pub fn load(folder: &Folder) -> Result<Self, ConfigError> {
        Ok(Self { webos: Self::parse(&folder.read(CONFIG)?, &folder.file(CONFIG))?, keys: Keys::load(folder)? })
    }

    /// One for each entry that is disabled.
    pub fn mistakes(&self) -> impl Iterator<Item = Failure> {
        self.webos.tvs.mistakes()
    }

    /// Checks the contents of a config.json that is, or is about to be, at `file`.
    pub fn parse(root: &Object, file: &Path) -> Result<WebosConfig, ConfigError> {
        let mut fields = Fields::new(root);
        let webos = WebosConfig::parse(&mut fields, file);
        fields.finish(webos).map_err(|problem| ConfigError::in_file(file, problem))
    }
}
