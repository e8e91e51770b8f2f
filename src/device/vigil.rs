//! The minute after we wake any device, in which a receiver may come on loud: by itself, or over HDMI-CEC.

use std::time::Duration;

use tokio::{sync::watch, time::Instant};

#[derive(Clone, Debug, Default)]
pub struct Vigil(watch::Sender<Option<Instant>>);

impl Vigil {
    const LENGTH: Duration = Duration::from_secs(60);

    pub fn begin(&self) {
        self.0.send_replace(Some(Instant::now() + Self::LENGTH));
    }

    pub fn is_kept(&self) -> bool {
        self.0.borrow().is_some_and(|until| Instant::now() < until)
    }

    /// Changes each time that a vigil begins.
    pub fn beginnings(&self) -> watch::Receiver<Option<Instant>> {
        self.0.subscribe()
    }
}
