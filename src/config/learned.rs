//! state.json: what the daemon has learned and must not forget across a restart.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ClientKey, ConfigError, Folder, Object, STATE, TvId};
use crate::device::LanAddr;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TvMemory {
    /// The fingerprint of a key that raised a dialog.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<Moved>,
    pub tls_worked: bool,
    #[serde(flatten)]
    unknown: Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub from: LanAddr,
    pub to: LanAddr,
}

impl TvMemory {
    pub fn rejects(&self, key: &ClientKey) -> bool {
        self.rejected_key.as_ref().is_some_and(|rejected| *rejected == key.fingerprint())
    }

    /// Where the TV is. A move counts only while the configured address is the one that it moved from.
    pub fn address(&self, configured: LanAddr) -> LanAddr {
        self.moved.filter(|moved| moved.from == configured).map_or(configured, |moved| moved.to)
    }
}

type Memories = BTreeMap<String, TvMemory>;

/// The file, and a copy in memory that still holds when the disk does not take a change.
#[derive(Clone, Debug)]
pub struct Learned {
    folder: Folder,
    tvs: Arc<Mutex<Memories>>,
}

impl Learned {
    pub fn load(folder: &Folder) -> Result<Self, ConfigError> {
        let learned = Self { folder: folder.clone(), tvs: Arc::default() };
        learned.reload()?;
        Ok(learned)
    }

    pub fn reload(&self) -> Result<(), ConfigError> {
        let root = self.folder.read(STATE).map_err(advise_deleting)?;
        *self.memories() = memories_in(&root, &self.folder)?;
        Ok(())
    }

    pub fn tv(&self, tv: &TvId) -> TvMemory {
        self.memories().get(tv.as_str()).cloned().unwrap_or_default()
    }

    /// Applies `change` in memory at once, then on disk if it changed anything.
    pub async fn update(&self, tv: &TvId, change: impl Fn(&mut TvMemory) + Send + 'static) {
        let before = self.tv(tv);
        change(self.memories().entry(tv.to_string()).or_default());
        if self.tv(tv) == before {
            return;
        }
        let (folder, tv) = (self.folder.clone(), tv.to_string());
        let save = move || {
            folder.edit(STATE, |root| {
                let mut tvs = memories_in(root, &folder)?;
                change(tvs.entry(tv).or_default());
                root.insert("tvs".into(), json!(tvs));
                Ok(())
            })
        };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(save).await {
            tracing::warn!("{error}; what was learned holds only until a restart");
        }
    }

    fn memories(&self) -> MutexGuard<'_, Memories> {
        self.tvs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn memories_in(root: &Object, folder: &Folder) -> Result<Memories, ConfigError> {
    let tvs = Option::<Memories>::deserialize(root.get("tvs").unwrap_or(&Value::Null));
    tvs.map(Option::unwrap_or_default)
        .map_err(|error| advise_deleting(ConfigError::in_file(&folder.file(STATE), error)))
}

fn advise_deleting(error: ConfigError) -> ConfigError {
    ConfigError(format!("{error}. It holds no settings or pairings, so it can be deleted"))
}
