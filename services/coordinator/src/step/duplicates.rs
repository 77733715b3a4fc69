//! Settling a run's repeated keys: one record of each supersedes the others, unless `occurrence` numbers them.

use std::io;
use std::ops::Range;

use ledger::{Entry, Ledger, chunks};

use super::buckets::Buckets;
use super::occurrences;
use crate::error::Error;

const CHUNKS_AT_ONCE: u32 = 16;

pub enum Search {
    Done,
    /// Their keys went with them.
    BatchesLost,
}

pub async fn find(ledger: &Ledger, entry: &Entry) -> Result<Search, Error> {
    for (numbers, records) in entry.runs() {
        if let Search::BatchesLost = find_in_run(ledger, entry, numbers, records).await? {
            return Ok(Search::BatchesLost);
        }
    }
    Ok(Search::Done)
}

async fn find_in_run(
    ledger: &Ledger,
    entry: &Entry,
    numbers: Range<u32>,
    records: u64,
) -> Result<Search, Error> {
    let survey = ledger.transact(async |db| chunks::survey(db, entry.id, numbers.clone()).await).await?;
    if survey.chunks < numbers.end - numbers.start {
        return Ok(Search::BatchesLost);
    }
    if survey.has_occurrences {
        ledger.transact(async |db| occurrences::number(db, entry).await).await?;
        return Ok(Search::Done);
    }
    if survey.keys_rise {
        return Ok(Search::Done);
    }
    let mut buckets = Buckets::new(records, numbers.end, survey.rank_bytes);
    for first in numbers.clone().step_by(CHUNKS_AT_ONCE as usize) {
        let some = first..numbers.end.min(first + CHUNKS_AT_ONCE);
        let staged = ledger.transact(async |db| chunks::keys(db, entry.id, some.clone()).await).await?;
        if staged.len() < some.len() {
            return Ok(Search::BatchesLost);
        }
        let adding = move || {
            staged.iter().try_for_each(|keys| buckets.add(keys))?;
            Ok(buckets)
        };
        buckets = blocking(adding).await?;
    }
    let superseded = blocking(|| buckets.superseded()).await?;
    let mut chunks = (0..).zip(superseded).filter(|(_, flags)| !flags.is_empty()).peekable();
    while chunks.peek().is_some() {
        let some: Vec<_> = chunks.by_ref().take(100).collect();
        let noting = ledger.transact(async |db| {
            for (number, flags) in some {
                chunks::supersede(db, entry.id, number, &flags.places()).await?;
            }
            Ok::<_, sqlx::Error>(())
        });
        noting.await?;
    }
    Ok(Search::Done)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten()
}
