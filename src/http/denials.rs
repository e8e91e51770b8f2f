//! Refused requests: the one mapping to an HTTP answer, and a log that a flood cannot fill.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::{device::text, home::Refusals};

/// How many different denials of one kind are logged in full between summaries.
const EXAMPLES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Proxied,
    Host,
    Origin,
    NoToken,
    BadToken,
    Audience,
    Issuer,
    Expired,
    UnknownKey,
    NoKeys,
    Email,
    ServiceToken,
}

impl Reason {
    /// Operators search their logs for these words.
    fn phrase(self) -> &'static str {
        match self {
            Self::Proxied => "it came through a proxy, and Cloudflare Access is not configured",
            Self::Host => "Invalid Host header",
            Self::Origin => "Invalid Origin header",
            Self::NoToken => "no Cloudflare Access assertion",
            Self::BadToken => "Invalid token",
            Self::Audience => "Audience doesn't match",
            Self::Issuer => "Invalid issuer",
            Self::Expired => "the token is expired or not yet valid",
            Self::UnknownKey => "the token is signed by an unknown key",
            Self::NoKeys => "Cloudflare's signing keys could not be fetched",
            Self::Email => "not in MCP_ALLOWED_EMAILS",
            Self::ServiceToken => "not in MCP_ALLOWED_SERVICE_TOKENS",
        }
    }

    /// What `doctor` tells the owner.
    fn advice(self, detail: &str) -> String {
        match self {
            Self::Proxied => {
                "requests arrive through a proxy, but CF_ACCESS_TEAM_DOMAIN and CF_ACCESS_AUD are not set".into()
            }
            Self::Host => format!("requests arrive for {detail}, which is not in MCP_PUBLIC_HOSTS"),
            Self::Origin => {
                format!("requests arrive from pages at {detail}, which is neither Claude nor in MCP_PUBLIC_HOSTS")
            }
            Self::NoToken => {
                "requests arrive without passing Access. Unless they were your own tests, look for a Bypass policy \
                or a second Access application on this host name"
                    .into()
            }
            Self::BadToken => format!(
                "a token was invalid ({detail}). If it was not a test, something other than Cloudflare reaches this port"
            ),
            Self::Audience => {
                "tokens are for another Access application. Copy this one's Audience tag into CF_ACCESS_AUD".into()
            }
            Self::Issuer | Self::UnknownKey => "tokens come from another team. Check CF_ACCESS_TEAM_DOMAIN".into(),
            Self::Expired => "tokens are expired or from the future. Check this host's clock".into(),
            Self::NoKeys => {
                "Cloudflare's signing keys could not be fetched. Check CF_ACCESS_TEAM_DOMAIN and DNS".into()
            }
            Self::Email => format!("{detail} signed in, and is not in MCP_ALLOWED_EMAILS"),
            Self::ServiceToken => format!("the service token {detail} is not in MCP_ALLOWED_SERVICE_TOKENS"),
        }
    }

    pub fn about(self, detail: impl AsRef<[u8]>) -> Denial {
        Denial { reason: self, detail: text::clean(&String::from_utf8_lossy(detail.as_ref()), 100) }
    }

    /// Never 401, which would start a sign-in that only Cloudflare's edge can finish. The reason stays in the log.
    fn response(self) -> Response {
        let (status, body) = match self {
            Self::Host => (StatusCode::MISDIRECTED_REQUEST, r#"{"error": "misdirected request"}"#),
            Self::NoKeys => (StatusCode::SERVICE_UNAVAILABLE, r#"{"error": "unavailable"}"#),
            _ => (StatusCode::FORBIDDEN, r#"{"error": "forbidden"}"#),
        };
        (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
    }
}

#[derive(Clone, Debug)]
pub struct Denial {
    reason: Reason,
    detail: String,
}

#[derive(Default)]
struct Tally {
    logged: Vec<String>,
    unlogged: u64,
}

pub struct Denials {
    tallies: Mutex<BTreeMap<Reason, Tally>>,
    for_doctor: Arc<Refusals>,
}

impl Denials {
    pub fn new(for_doctor: Arc<Refusals>) -> Self {
        Self { tallies: Mutex::default(), for_doctor }
    }

    pub(super) fn refuse(&self, Denial { reason, detail }: Denial) -> Response {
        self.for_doctor.note(reason.phrase(), reason.advice(&detail));
        let mut tallies = self.tallies();
        let tally = tallies.entry(reason).or_default();
        if tally.logged.len() < EXAMPLES && !tally.logged.contains(&detail) {
            tracing::warn!(
                "Denied a request: {}{}{detail}",
                reason.phrase(),
                if detail.is_empty() { "" } else { ": " }
            );
            tally.logged.push(detail);
        } else {
            tally.unlogged += 1;
        }
        reason.response()
    }

    pub(super) async fn keep_summarising(&self, period: Duration) {
        loop {
            tokio::time::sleep(period).await;
            self.summarise();
        }
    }

    /// A kind that keeps coming costs one line a period. One that has stopped is logged in full when it returns.
    fn summarise(&self) {
        self.tallies().retain(|reason, tally| {
            let unlogged = std::mem::take(&mut tally.unlogged);
            if unlogged > 0 {
                tracing::warn!("Denied {unlogged} more: {}", reason.phrase());
            }
            unlogged > 0
        });
    }

    fn tallies(&self) -> MutexGuard<'_, BTreeMap<Reason, Tally>> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Denials {
    fn drop(&mut self) {
        self.summarise();
    }
}
