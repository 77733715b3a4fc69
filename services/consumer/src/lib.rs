//! Stages and commits chunks. A consumer keeps nothing between messages, so any number can run anywhere.

mod commit;
mod context;
mod deaths;
mod delivery;
mod error;
mod finalize;
mod job;
mod load;
mod occurrences;
mod parents;
mod prescan;
mod single;
mod stage;
mod tries;

use std::sync::Arc;

use broker::Queue;
use lifecycle::Shutdown;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

pub use context::Consumer;

impl Consumer {
    /// One for each slot, and one through which single transactions report their progress.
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
