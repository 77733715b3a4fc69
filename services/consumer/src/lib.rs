//! Stages and commits chunks. A consumer keeps nothing between messages, so any number can run anywhere.

mod commit;
mod deaths;
mod delivery;
mod finalize;
mod stage;
mod tries;
mod whole;

use std::sync::Arc;
use std::time::Duration;

use broker::{Broker, Queue};
use ledger::Ledger;
use lifecycle::Shutdown;
use model::Notice;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

#[derive(Clone)]
pub struct Consumer {
    /// With [`Consumer::connections`] connections.
    pub ledger: Ledger,
    pub broker: Broker,
    pub concurrency: u16,
    /// A longer commit is acked while it runs. The database's lock guards it from then on.
    pub ack_after: Duration,
}

impl Consumer {
    /// One for each slot, and one through which whole commits report their progress.
    pub fn connections(concurrency: u16) -> u32 {
        u32::from(concurrency) + 1
    }

    /// Takes work until the shutdown, then finishes what it has begun.
    pub async fn run(self, shutdown: Shutdown) {
        let mut staging = self.broker.work(Queue::Stage, self.concurrency);
        let mut committing = self.broker.work(Queue::Commit, self.concurrency);
        let (slots, tasks) = (Arc::new(Semaphore::new(self.concurrency.into())), TaskTracker::new());
        let process = Arc::new(deaths::Process::new());
        let taking = async {
            while let Ok(slot) = slots.clone().acquire_owned().await {
                let delivery = tokio::select! {
                    delivery = staging.next() => delivery,
                    delivery = committing.next() => delivery,
                };
                let (consumer, process, shutdown) = (self.clone(), process.clone(), shutdown.clone());
                tasks.spawn(async move {
                    let _busy = telemetry::metrics::BusySlot::take();
                    delivery::handle(consumer, &process, delivery, shutdown).await;
                    drop(slot);
                });
            }
        };
        shutdown.run_until_cancelled(taking).await;
        tokio::join!(staging.stop(), committing.stop());
        tasks.close();
        tasks.wait().await;
    }
}

fn internal(cause: impl std::fmt::Display) -> Notice {
    Notice::new(
        "internal",
        format!("A consumer failed: {cause}. Retry the import, and report this if it recurs."),
    )
}

/// Rolls back work that a cancel has overtaken. The cancel came first, so this never becomes the import's error.
fn stopped() -> tables::Error {
    Notice::new("stopped", "The import was asked to stop.").into()
}
