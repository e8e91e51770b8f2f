//! Questions from the owner's commands. The running daemon answers them if there is one, so that no second
//! connection is made to a device.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use futures_util::future::join_all;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Home;
use crate::{
    device::{Call, Diagnosis, Failure, LanAddr},
    log::redact::Redaction,
    webos,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inquiry {
    /// A [`Diagnosis`] of each device, or of those at one address.
    Diagnose { host: Option<LanAddr> },
    /// A [`Diagnosis`] of why callers were last refused.
    Refusals,
    /// The name and apps of one TV or of all.
    Apps { tv: Option<String> },
    /// One TV's answers.
    Capture { tv: Option<String> },
    /// Every reachable device's answers, by a name for its file.
    Dump { host: Option<LanAddr> },
}

/// The latest advice for each kind of refused request.
#[derive(Default)]
pub struct Refusals(Mutex<BTreeMap<&'static str, (Timestamp, String)>>);

impl Refusals {
    pub fn note(&self, kind: &'static str, advice: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(kind, (Timestamp::now(), advice));
    }

    /// Warnings, not failures: refusing a stranger is the server working.
    fn diagnosis(&self) -> Diagnosis {
        let mut found = Diagnosis::of("daemon");
        found.ok("running", format!("version {}", env!("CARGO_PKG_VERSION")));
        for (when, advice) in self.0.lock().unwrap_or_else(PoisonError::into_inner).values() {
            found.warn("refused", format!("{advice} (last at {when:.0})"));
        }
        found
    }
}

impl Home {
    pub async fn answer(&self, inquiry: Inquiry) -> Result<Value, Failure> {
        let (tvs, call) = (self.tvs(), Call::local());
        let mut answer = match inquiry {
            Inquiry::Diagnose { host } => json!(self.diagnose(host).await),
            Inquiry::Refusals => json!(self.refusals.diagnosis()),
            Inquiry::Apps { tv } => {
                let each = tvs.roster.one_or_all(tv.as_deref())?.iter().map(|entry| async {
                    let apps = async { entry.usable()?.installed_apps(&call).await }.await;
                    json!([entry.name.as_str(), apps.map_err(|failure| failure.0)])
                });
                join_all(each).await.into()
            }
            Inquiry::Capture { tv } => tvs.roster.pick(tv.as_deref())?.capture(&call).await?,
            Inquiry::Dump { host } => {
                let each = tvs.roster.at(host).map(|(entry, tv)| async {
                    Some((format!("tv-{}", entry.name.folded()), tv.capture(&call).await.ok()?))
                });
                Value::Object(join_all(each).await.into_iter().flatten().collect())
            }
        };
        Redaction::Secrets.apply_to_json(&mut answer);
        Ok(answer)
    }

    async fn diagnose(&self, host: Option<LanAddr>) -> Vec<Diagnosis> {
        let tvs = self.tvs();
        let mut found = Diagnosis::of_each(&tvs.roster, host, |tv, found| tv.diagnose(found)).await;
        if let Some(stranger) = host.filter(|_| found.is_empty()) {
            found.push(webos::doctor::diagnose_stranger(stranger, &self.settings.webos).await);
        }
        found
    }
}
