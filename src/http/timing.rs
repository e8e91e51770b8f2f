//! The durations that the HTTP layers use.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Between fetches of the signing keys.
    pub refresh: Duration,
    /// Until the next fetch, after one that failed.
    pub retry: Duration,
    /// The least time between two fetches that callers bring about.
    pub throttle: Duration,
    /// How long the last good keys serve in an outage.
    pub outage: Duration,
    pub fetch: Duration,
    /// Between summaries of repeated denials.
    pub summary: Duration,
    /// For a request's body to arrive.
    pub body: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        let s = Duration::from_secs;
        Self {
            refresh: s(3600),
            retry: s(60),
            throttle: s(5),
            outage: s(24 * 3600),
            fetch: s(10),
            summary: s(60),
            body: s(10),
        }
    }
}
