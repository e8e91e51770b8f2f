//! Refused requests: the one mapping to an HTTP answer, and a log that a flood cannot fill.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::device::text;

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

#[derive(Default)]
pub struct Denials(Mutex<BTreeMap<Reason, Tally>>);

impl Denials {
    pub(super) fn refuse(&self, Denial { reason, detail }: Denial) -> Response {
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
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Denials {
    fn drop(&mut self) {
        self.summarise();
    }
}
