//! A message that has arrived, and answering for it.

use std::time::Duration;

use futures::future::{BoxFuture, FutureExt};
use model::ImportId;

/// Keeps a message that nobody can answer for from going round at full speed.
const UNANSWERED_PAUSE: Duration = Duration::from_secs(1);

pub struct Delivery<T> {
    pub message: Result<T, Unreadable>,
    /// Someone may have taken it before: the broker or its sender has repeated it.
    pub redelivered: bool,
    /// Its sender's place in a trace.
    pub traceparent: Option<String>,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Travels in a header, so it is known even when the body or the version is not.
    pub import: Option<ImportId>,
    pub cause: String,
    /// A newer release sent it, and may be able to read it.
    pub is_newer: bool,
}

/// How a transport is answered. The defaults suit one that forgets a message as it hands it out.
pub(crate) trait Unanswered: Send + Sync {
    fn requeue(&self) -> BoxFuture<'_, ()>;

    fn ack(&self) -> BoxFuture<'_, ()> {
        async {}.boxed()
    }

    /// False if the message must return instead.
    fn copy_to_dead<'a>(&'a self, _cause: &'a str) -> BoxFuture<'a, bool> {
        async { true }.boxed()
    }
}

/// Failures are only logged, since a lost answer means a redelivery. Dropping it requeues after a pause.
pub struct Receipt(pub(crate) Option<Box<dyn Unanswered>>);

impl Receipt {
    pub async fn ack(mut self) {
        if let Some(message) = self.0.take() {
            message.ack().await;
        }
    }

    pub async fn requeue(mut self) {
        if let Some(message) = self.0.take() {
            message.requeue().await;
        }
    }

    /// Moves the message, with the cause, to the queue `PREFIX.dead`. In memory it is dropped.
    pub async fn set_aside(self, cause: &str) {
        let Some(message) = &self.0 else { return };
        if message.copy_to_dead(cause).await {
            self.ack().await;
        }
    }
}

/// Left unanswered, a delivery would use up its share of the prefetch until the broker's consumer timeout.
impl Drop for Receipt {
    fn drop(&mut self) {
        if let (Some(message), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                tokio::time::sleep(UNANSWERED_PAUSE).await;
                message.requeue().await;
            });
        }
    }
}
