//! Imports that do not move: finding out why, and sending again what may have been lost.

use broker::{Queue, Suspicion};
use ledger::{Entry, Owner, chunks, fleet, gate, progress};
use model::import::{WaitReason, Waiting};
use model::message::Item;
use model::{ImportId, Status};
use sqlx::PgConnection;

use super::decide;
use crate::Coordinator;

/// Notes what holds the import up, and gives the work that may have been lost.
pub async fn look(
    connection: &mut PgConnection,
    entry: &mut Entry,
    suspicion: Suspicion,
) -> sqlx::Result<Vec<Item>> {
    if entry.stop.is_some() || entry.status.has_ended() {
        return Ok(Vec::new());
    }
    gate::evict_frozen(connection, entry.id).await?;
    let workers = gate::workers(connection, entry.id).await?;
    if entry.hold.is_none() {
        explain(connection, entry, &workers).await?;
    }
    let may_be_lost = decide::may_be_lost(entry, suspicion, !workers.is_empty());
    if may_be_lost { outstanding(connection, entry).await } else { Ok(Vec::new()) }
}

/// Whether to send again what [`look`] gave. The broker may be slow to say, so the caller must hold no lock.
pub async fn confirm_loss(
    coordinator: &Coordinator,
    import: ImportId,
    suspicion: Suspicion,
) -> sqlx::Result<bool> {
    let is_lost = coordinator.broker.seems_to_have_lost(Queue::Commit, suspicion).await;
    if is_lost {
        coordinator.ledger.transact(async |db| progress::note_resent(db, import).await).await?;
    }
    Ok(is_lost)
}

async fn explain(connection: &mut PgConnection, entry: &mut Entry, workers: &[Vec<i32>]) -> sqlx::Result<()> {
    let needs_consumer =
        entry.status > Status::Staging || entry.status == Status::Staging && !entry.is_staged();
    let waiting =
        match (lock_in(connection, workers).await?, entry.waiting.as_ref().map(|waiting| waiting.reason)) {
            (Some(lock), _) => Some(Waiting::new(WaitReason::Lock, format!("A write {lock}"))),
            (None, Some(WaitReason::EarlierImport | WaitReason::Retry | WaitReason::MaxRate)) => {
                return Ok(());
            }
            _ if needs_consumer && workers.is_empty() && entry.owner == Owner::Servers => {
                want_of_consumers(connection).await?
            }
            _ => None,
        };
    note(connection, entry, waiting).await
}

async fn want_of_consumers(connection: &mut PgConnection) -> sqlx::Result<Option<Waiting>> {
    let fleet = fleet::alive(connection).await?;
    // Readers work this out for themselves. It is noted so that the wait is timed.
    let obstacle = fleet.obstacle(connection).await?;
    if let Some(obstacle) = obstacle.filter(|obstacle| obstacle.reason != WaitReason::NoCoordinator) {
        return Ok(Some(obstacle));
    }
    let busy = fleet::busy_slots(connection).await?;
    if busy.is_empty() || busy.len() < fleet.slots() as usize {
        return fleet::want_of_connections(connection).await;
    }
    let detail = match lock_in(connection, &busy).await? {
        Some(lock) => format!("One of those {lock}"),
        None => "Add consumers, or raise LONGSHORE_CONCURRENCY.".to_owned(),
    };
    let message = format!("Every consumer is busy with other imports. {detail}");
    Ok(Some(Waiting::new(WaitReason::ConsumersBusy, message)))
}

async fn lock_in(connection: &mut PgConnection, workers: &[Vec<i32>]) -> sqlx::Result<Option<String>> {
    let blocker = tables::locks::first_blocker(connection, &workers.concat()).await?;
    Ok(blocker.map(|blocker| format!("waits for a lock held by {blocker}")))
}

/// The work that has been dispatched and not done.
pub async fn outstanding(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Vec<Item>> {
    Ok(match entry.status {
        Status::Finishing => vec![Item::Finalize],
        _ if entry.dispatched == 0 => Vec::new(),
        _ if !entry.kind().is_per_chunk() => vec![Item::SingleTransaction],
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
        progress::explain_waiting(connection, entry.id, waiting.as_ref()).await?;
        (entry.waiting, entry.revision) = (waiting, entry.revision + 1);
    }
    Ok(())
}
