//! Keeps a device alive through a panic in its actor.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};

use super::Backoff;

/// Runs `run` until it returns, starting it again on the same `actor` after each panic.
pub async fn respawn_on_panic<A>(actor: &mut A, run: impl Fn(&mut A) -> BoxFuture<'_, ()>) {
    let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));
    while AssertUnwindSafe(run(actor)).catch_unwind().await.is_err() {
        tracing::error!("an actor panicked and is being restarted; please report this");
        tokio::time::sleep(backoff.next_wait()).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_actor_that_panics_runs_again() {
        let mut runs = 0;
        respawn_on_panic(&mut runs, |runs| {
            Box::pin(async move {
                *runs += 1;
                assert!(*runs > 1, "the first run panics");
            })
        })
        .await;
        assert_eq!(runs, 2);
    }
}
