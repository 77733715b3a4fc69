//! What an import needs next, from its row alone. Nothing here does I/O.

use broker::Suspicion;
use ledger::Entry;
use model::message::Item;
use model::tally::Tally;
use model::{Notice, Status};

use super::schedule;

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Workers or an ingest have it, and will signal. Or it is held.
    Wait,
    Fail(Notice),
    FindDuplicates,
    /// Once no earlier import of its lanes is open.
    BeginCommitting {
        advances_sequences: bool,
    },
    /// Learn how many chunks the consumers can take at once, and decide again.
    MeasureWindow,
    /// Send these after the items that have been dispatched so far.
    Dispatch(Vec<Item>),
    /// Send these again, as consumers have handed them back.
    Redispatch(Vec<Item>),
    BeginFinishing,
    Complete,
    /// End it as was asked, once its workers have left.
    Stop,
    /// It has ended, so the next import of each of its lanes may go on.
    WakeSuccessor,
}

/// Any release may end an import, or one that no running process knows would hold up its lane for ever.
pub fn needs_newer_release(entry: &Entry) -> bool {
    entry.is_newer()
        && match next(entry, None) {
            Action::Stop | Action::WakeSuccessor => false,
            // Its last event would not say what kind of import it was.
            Action::Complete => entry.damage().is_some(),
            _ => true,
        }
}

/// `window` is what [`Action::MeasureWindow`] gave, if it has been asked for.
pub fn next(entry: &Entry, window: Option<u32>) -> Action {
    match entry.status {
        Status::Completed | Status::Failed | Status::Cancelled => Action::WakeSuccessor,
        _ if entry.has_committed => Action::Complete,
        _ if entry.stop.is_some() => Action::Stop,
        _ if entry.is_on_hold() => failure(entry).map_or(Action::Wait, Action::Fail),
        Status::Queued | Status::Staging => failure(entry).map_or_else(|| after_staging(entry), Action::Fail),
        Status::Committing => failure(entry).map_or_else(|| commit(entry, window), Action::Fail),
        Status::Finishing => failure(entry).map_or(Action::Wait, Action::Fail),
    }
}

/// Whether a brake has anything to hold back.
pub fn has_work_to_start(entry: &Entry) -> bool {
    let is_written = entry.kind().is_per_chunk() && entry.chunks == Some(entry.tally.chunks_committed);
    entry.status <= Status::Committing && entry.stop.is_none() && entry.damage().is_none() && !is_written
}

fn failure(entry: &Entry) -> Option<Notice> {
    let disproof = || match entry.is_set() {
        true => entry.files.iter().find_map(|file| Some(file.tally.decimals.disproof()?.in_file(&file.name))),
        false => entry.tally.decimals.disproof(),
    };
    let misread = || disproof().filter(|_| entry.status <= Status::Staging && entry.is_staged());
    let too_many = || entry.too_many_fixes().or_else(|| entry.too_many_rejects(&Tally::default()));
    entry.damage().or_else(misread).or_else(too_many)
}

/// An import with no file has no chunks, so it comes this way too.
fn after_staging(entry: &Entry) -> Action {
    if entry.duplicates_found {
        Action::BeginCommitting {
            advances_sequences: entry.kind().is_kept() && !entry.tally.highest_ids.is_empty(),
        }
    } else if entry.is_staged() {
        Action::FindDuplicates
    } else {
        Action::Wait
    }
}

/// Keeps a window of chunks in flight, until all have been committed.
fn commit(entry: &Entry, window: Option<u32>) -> Action {
    let (chunks, committed, sent) =
        (entry.chunks.unwrap_or_default(), entry.tally.chunks_committed, entry.dispatched);
    if !entry.handed_back.is_empty() {
        let item =
            |&number| if entry.kind().is_per_chunk() { Item::Chunk(number) } else { Item::SingleTransaction };
        return Action::Redispatch(entry.handed_back.iter().map(item).collect());
    }
    if !entry.kind().is_per_chunk() {
        return if sent == 0 { Action::Dispatch(vec![Item::SingleTransaction]) } else { Action::Wait };
    }
    let items: Vec<_> = match entry.options.concurrency.or(window) {
        _ if committed == chunks => return Action::BeginFinishing,
        _ if sent == chunks || chunks == 1 => (sent..chunks).map(Item::Chunk).collect(),
        Some(window) if entry.is_set() => schedule::ready(&entry.files, sent, window),
        Some(window) => (sent..chunks.min(committed + window)).map(Item::Chunk).collect(),
        None => return Action::MeasureWindow,
    };
    if items.is_empty() { Action::Wait } else { Action::Dispatch(items) }
}

/// Whether the work that was dispatched for an open import may have to be sent again.
pub fn may_be_lost(entry: &Entry, suspicion: Suspicion, has_workers: bool) -> bool {
    match suspicion {
        // Chunks to stage are sent again by the ingest that cuts them.
        _ if entry.status <= Status::Staging => false,
        Suspicion::None | Suspicion::Quiet => false,
        // A second copy of a single transaction would hold a consumer's slot for as long as the first runs.
        Suspicion::Lost => !has_workers || entry.kind().is_per_chunk(),
        Suspicion::Stalled | Suspicion::Starved => !has_workers && !entry.is_on_hold(),
    }
}

#[cfg(test)]
mod tests;
