//! Holding something for a request, such as its claim or its upload, for as long as it runs and no longer.

use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;

use crate::refusal::Answer;

/// Gives up what a request holds, unless it succeeds. If this is dropped, as when a client hangs up, a task does so.
pub struct Hold(Option<BoxFuture<'static, ()>>);

impl Hold {
    pub fn new(release: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(Some(release.boxed()))
    }

    /// After a refusal, nothing is held by the time of the answer.
    pub async fn end<T>(mut self, outcome: Answer<T>) -> Answer<T> {
        if let (Err(_), Some(release)) = (&outcome, &mut self.0) {
            release.await;
        }
        self.0 = None;
        outcome
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Some(release) = self.0.take() {
            tokio::spawn(release);
        }
    }
}

/// Runs `work`, and renews a lease meanwhile. A renewal that fails does not stop it.
pub async fn renewing<T, Renewal: Future>(
    work: impl Future<Output = T>,
    every: Duration,
    renew: impl Fn() -> Renewal,
) -> T {
    let renewals = async {
        loop {
            tokio::time::sleep(every).await;
            renew().await;
        }
    };
    tokio::select! {
        outcome = work => outcome,
        never = renewals => never,
    }
}
