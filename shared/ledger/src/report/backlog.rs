//! The work that `serve` has yet to do. Windows keep the broker's queues short, so only the ledger knows.

use jiff::Timestamp;
use model::Status;
use model::import::WaitReason;
use model::limits::CHUNK_BYTES;
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::json::readable;
use crate::{Entry, cutting, fleet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Backlog {
    pub imports: OpenImports,
    pub held: HeldImports,
    /// Chunks to stage, plus chunks to commit. It is estimated from bytes until a file is cut to its end.
    pub chunks: u64,
    /// The consumer slots that could be busy now, however many there are. Scale consumers on this.
    pub slots_wanted: u64,
    /// Records that are known of, and not yet committed.
    pub records: u64,
    /// The longest that any open import has gone without moving, unless it is held.
    pub oldest_waiting_seconds: f64,
    /// Requests over AMQP that wait in their clients' lines.
    pub parked_requests: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct OpenImports {
    pub queued: u64,
    pub staging: u64,
    pub committing: u64,
    pub finishing: u64,
}

/// The open imports that are held back for the database's sake, by their reason for waiting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct HeldImports {
    pub paused: u64,
    pub max_rate: u64,
    pub replica_lag: u64,
    pub throttled: u64,
}

/// Reads only open imports. Those that commands run themselves are left out, as are rows that cannot be read.
pub async fn read(connection: &mut PgConnection) -> sqlx::Result<Backlog> {
    let query = sqlx::query_as(
        "select array(
                    select to_jsonb(i)::text from longshore.imports i where finished_at is null and owner is null
                    order by created_at, id
                ),
                (select count(*) from longshore.parked), to_jsonb(clock_timestamp())",
    );
    let (rows, parked, Json(now)): (Vec<String>, i64, _) = query.fetch_one(&mut *connection).await?;
    let open: Vec<Entry> = readable(rows);
    let ingests = fleet::alive(connection).await?.0.iter().filter(|process| process.ingest).count();
    Ok(Backlog { parked_requests: parked.unsigned_abs(), ..sum(&open, ingests.max(1), now) })
}

fn sum(open: &[Entry], ingests: usize, now: Timestamp) -> Backlog {
    let mut backlog = Backlog::default();
    for entry in open {
        *match entry.status {
            Status::Queued => &mut backlog.imports.queued,
            Status::Staging => &mut backlog.imports.staging,
            Status::Committing => &mut backlog.imports.committing,
            _ => &mut backlog.imports.finishing,
        } += 1;
        match entry.wait().map(|waiting| waiting.reason) {
            Some(WaitReason::Paused) => backlog.held.paused += 1,
            Some(WaitReason::MaxRate) => backlog.held.max_rate += 1,
            Some(WaitReason::ReplicaLag) => backlog.held.replica_lag += 1,
            Some(WaitReason::Throttled) => backlog.held.throttled += 1,
            _ => {}
        }
        if entry.hold.is_none() {
            let still = now.duration_since(entry.updated_at).as_secs_f64();
            backlog.oldest_waiting_seconds = backlog.oldest_waiting_seconds.max(still);
        }
    }
    let going = || open.iter().filter(|entry| entry.stop.is_none() && !entry.has_committed);
    for entry in going() {
        let committed = entry.tally.committed.max(entry.uncommitted);
        backlog.records += entry.total.unwrap_or(entry.tally.staged).saturating_sub(committed);
        backlog.chunks += to_stage(entry) + to_commit(entry);
        backlog.slots_wanted += usable(entry, commit_slots(entry));
    }
    // More consumers do not make ingests cut more imports at once, or hold more chunks.
    let cut: Vec<_> = going().filter(|entry| to_stage(entry) > 0).take(ingests * cutting::AT_ONCE).collect();
    let window = cutting::window(cutting::WIDEST, cut.len().div_ceil(ingests)) as u64;
    backlog.slots_wanted += cut.iter().map(|entry| usable(entry, to_stage(entry).min(window))).sum::<u64>();
    backlog
}

/// More slots would only be blocked too. One must stay, or no consumer might be left to see the way clear.
fn usable(entry: &Entry, slots: u64) -> u64 {
    match entry.waiting.as_ref().map(|waiting| waiting.reason) {
        _ if entry.hold.is_some() => 0,
        Some(WaitReason::Lock | WaitReason::Retry | WaitReason::MaxRate) => slots.min(1),
        _ => slots,
    }
}

/// None before it is the import's turn.
fn commit_slots(entry: &Entry) -> u64 {
    match entry.status {
        Status::Committing if !entry.kind().is_per_chunk() => 1,
        Status::Committing => to_commit(entry).min(entry.options.concurrency.unwrap_or(fleet::WIDEST).into()),
        Status::Finishing => 1,
        _ => 0,
    }
}

fn to_stage(entry: &Entry) -> u64 {
    let (staged, bytes_staged) = (u64::from(entry.tally.chunks_staged), entry.tally.bytes_staged);
    if let Some(chunks) = entry.chunks {
        return u64::from(chunks).saturating_sub(staged);
    }
    let chunk_bytes = bytes_staged.checked_div(staged).unwrap_or(CHUNK_BYTES as u64);
    match entry.bytes.saturating_sub(bytes_staged) {
        // It is compressed, so its size says no more. Take it to be half done.
        0 => staged.max(1),
        left => left.div_ceil(chunk_bytes.max(1)),
    }
}

fn to_commit(entry: &Entry) -> u64 {
    let chunks = u64::from(entry.tally.chunks_staged) + to_stage(entry);
    let written = entry.total.and_then(|total| chunks.saturating_mul(entry.uncommitted).checked_div(total));
    chunks.saturating_sub(written.unwrap_or_default().max(entry.tally.chunks_committed.into()))
}
