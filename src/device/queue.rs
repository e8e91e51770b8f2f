//! The commands waiting on one device.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Call, Effect, Failure, Name};

#[derive(Clone, Debug)]
pub struct Queue(Arc<Semaphore>);

/// A place in a queue, held until the command ends.
pub type Place = OwnedSemaphorePermit;

impl Queue {
    pub(super) const LENGTH: usize = 64;

    /// The start of every command: the caller's tier, then a place.
    pub fn admit(&self, effect: Effect, device: &Name, call: &Call) -> Result<Place, Failure> {
        call.allow(effect, device)?;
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
