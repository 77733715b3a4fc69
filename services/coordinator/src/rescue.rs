//! Imports that do not move: finding out why, and sending again what may have been lost.

use broker::{Broker, Queue};
use ledger::{Entry, chunks, gate, imports};
use model::Status;
use model::import::{WaitReason, Waiting};
use model::message::Item;
use sqlx::PgConnection;

/// How likely it is that an import's messages have been lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    #[default]
    None,
    /// It may be waiting for a lock.
    Quiet,
    /// Lost, unless they are still on the queue.
    Stalled,
    /// Lost even so, as a busy queue is never empty.
    Starved,
    Lost,
}

impl Suspicion {
    pub fn after(quiet_polls: f64) -> Self {
        match quiet_polls {
            ..2.0 => Self::Quiet,
            ..30.0 => Self::Stalled,
            _ => Self::Starved,
        }
    }
}

/// Notes whether the import waits for a lock, and gives the work to send again.
pub async fn look(
    connection: &mut PgConnection,
    broker: &Broker,
    entry: &mut Entry,
    suspicion: Suspicion,
) -> sqlx::Result<Vec<Item>> {
    if entry.stop.is_some() || entry.status.has_ended() {
        return Ok(Vec::new());
    }
    let workers = gate::workers(connection, entry.id).await?;
    if let Some(holder) = workers.iter().flatten().min() {
        let message =
            format!("A write waits for a lock held by PostgreSQL process {holder}. See pg_stat_activity.");
        note(connection, entry, Some(Waiting::new(WaitReason::Lock, message))).await?;
    } else if entry.waiting.as_ref().is_some_and(|waiting| waiting.reason == WaitReason::Lock) {
        note(connection, entry, None).await?;
    }
    let is_lost = match suspicion {
        // Chunks to stage are sent again by the ingest that cuts them.
        _ if entry.status <= Status::Staging => false,
        Suspicion::None | Suspicion::Quiet => false,
        // A second copy of a whole commit would hold a consumer's slot for as long as the first runs.
        Suspicion::Lost => workers.is_empty() || !entry.whole,
        _ if !workers.is_empty() => false,
        _ => (broker.backlog(Queue::Commit).await).is_ok_and(|backlog| {
            backlog.ready == 0 || suspicion == Suspicion::Starved && backlog.consumers > 0
        }),
    };
    if !is_lost {
        return Ok(Vec::new());
    }
    imports::note_waiting(connection, entry.id, entry.waiting.as_ref()).await?;
    outstanding(connection, entry).await
}

/// The work that has been dispatched and not done.
pub async fn outstanding(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Vec<Item>> {
    Ok(match entry.status {
        Status::Finishing => vec![Item::Finalize],
        _ if entry.whole => vec![Item::Whole],
        _ => chunks::uncommitted(connection, entry.id, entry.dispatched)
            .await?
            .into_iter()
            .map(Item::Chunk)
            .collect(),
    })
}

pub async fn note(
    connection: &mut PgConnection,
    entry: &mut Entry,
    waiting: Option<Waiting>,
) -> sqlx::Result<()> {
    if entry.waiting != waiting {
        imports::note_waiting(connection, entry.id, waiting.as_ref()).await?;
        (entry.waiting, entry.revision) = (waiting, entry.revision + 1);
    }
    Ok(())
}
