//! Telling the other processes, through the ledger, that this one lives.

use std::sync::Arc;
use std::time::Instant;

use broker::Broker;
use ledger::Ledger;
use ledger::fleet::{self, Process};
use lifecycle::Shutdown;
use tokio::sync::watch;
use uuid::Uuid;

/// The pool of each role that this process runs, and the consumer's size.
pub struct Pools {
    pub ingest: Option<Ledger>,
    pub consumer: Option<Ledger>,
    pub coordinator: Option<Ledger>,
    pub consumer_slots: u32,
}

pub struct Health {
    id: Uuid,
    ledger: Ledger,
    pub(crate) broker: Broker,
    pub(crate) pools: Pools,
    pub(crate) shutdown: Shutdown,
    host: String,
    /// When the last report reached the database, if it did.
    reported: watch::Sender<Option<Instant>>,
}

impl Health {
    /// `ledger` is for the heartbeat alone, so that busy roles cannot hold it up.
    pub fn new(ledger: Ledger, broker: Broker, pools: Pools, shutdown: Shutdown) -> Arc<Self> {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let (id, reported) = (Uuid::now_v7(), watch::Sender::default());
        Arc::new(Self { id, ledger, broker, pools, shutdown, host, reported })
    }

    pub(crate) fn reaches_database(&self) -> bool {
        // A report that hangs says nothing, so the one before it runs out.
        self.reported.borrow().is_some_and(|at| at.elapsed() < fleet::GONE_AFTER)
    }

    /// Reports until the shutdown, then takes the report back.
    pub async fn report(self: Arc<Self>) {
        let mut epochs = self.broker.epochs();
        let reporting = async {
            loop {
                self.reported.send_replace(self.report_once().await.ok().map(|()| Instant::now()));
                let _ = tokio::time::timeout(fleet::HEARTBEAT, epochs.changed()).await;
            }
        };
        self.shutdown.run_until_cancelled(reporting).await;
        let _ = self.ledger.transact(async |db| fleet::leave(db, self.id).await).await;
    }

    async fn report_once(&self) -> sqlx::Result<()> {
        let process = Process {
            ingest: self.pools.ingest.is_some(),
            coordinator: self.pools.coordinator.is_some(),
            consumer_slots: self.pools.consumer_slots,
            broker_up: self.broker.is_up(),
            host: self.host.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        self.ledger.transact(async |db| fleet::report(db, self.id, &process).await).await
    }
}
