//! The log of refused requests, which a flood cannot fill.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::response::Response;
use parking_lot::Mutex;

use super::reason::{Denial, Reason};
use crate::home::Refusals;

/// How many different denials of one kind are logged in full between summaries.
const EXAMPLES: usize = 5;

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
        let mut tallies = self.tallies.lock();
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
        self.tallies.lock().retain(|reason, tally| {
            let unlogged = std::mem::take(&mut tally.unlogged);
            if unlogged > 0 {
                tracing::warn!("Denied {unlogged} more: {}", reason.phrase());
            }
            unlogged > 0
        });
    }
}

impl Drop for Denials {
    fn drop(&mut self) {
        self.summarise();
    }
}
