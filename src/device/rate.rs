//! How much one device may be asked to do.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use super::{Failure, Name};

/// Four power commands at once, then one per 20 s.
#[derive(Debug, Default)]
pub struct PowerLimit {
    /// When the whole burst is available again.
    refilled: Option<Instant>,
}

impl PowerLimit {
    const BURST: u32 = 4;
    const REFILL: Duration = Duration::from_secs(20);

    fn debt(&self, now: Instant) -> Duration {
        self.refilled.map_or(Duration::ZERO, |refilled| refilled.saturating_duration_since(now))
    }

    /// Turning off is never checked, only spent.
    pub fn check(&self, device: &Name, now: Instant) -> Result<(), Failure> {
        match self.debt(now).saturating_sub(Self::REFILL * (Self::BURST - 1)) {
            Duration::ZERO => Ok(()),
            wait => Err(Failure(format!(
                "{device} has had too many power commands. Try again in {} s; turning it off always works.",
                wait.as_secs_f64().ceil()
            ))),
        }
    }

    pub fn spend(&mut self, now: Instant) {
        self.refilled = Some(now + (self.debt(now) + Self::REFILL).min(Self::REFILL * Self::BURST));
    }
}

/// The commands waiting on one device.
#[derive(Clone, Debug)]
pub struct Queue(Arc<Semaphore>);

impl Queue {
    pub const LENGTH: usize = 64;

    /// A place in the queue, held until the command ends.
    pub fn join(&self, device: &Name) -> Result<OwnedSemaphorePermit, Failure> {
        self.0.clone().try_acquire_owned().map_err(|_| {
            Failure(format!("{device} is busy: {} commands are already waiting. Try again shortly.", Self::LENGTH))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.available_permits() == Self::LENGTH
    }
}

impl Default for Queue {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(Self::LENGTH)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn four_power_commands_then_one_per_twenty_seconds() {
        let (den, start) = ("Den".parse().unwrap(), Instant::now());
        let mut limit = PowerLimit::default();
        for _ in 0..4 {
            limit.check(&den, start).unwrap();
            limit.spend(start);
        }
        // Offs past the limit do not push the next wake further away.
        limit.spend(start);
        assert!(limit.check(&den, start + Duration::from_secs(5)).unwrap_err().0.contains("in 15 s"));
        let later = start + Duration::from_secs(20);
        limit.check(&den, later).unwrap();
        limit.spend(later);
        assert!(limit.check(&den, later).unwrap_err().0.contains("in 20 s"));
    }
}
