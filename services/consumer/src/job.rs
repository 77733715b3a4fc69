//! How every piece of work begins: inside its import's gate, with the import's row and plan.

use std::time::Instant;

use ledger::{Entry, chunks, gate, imports, journal};
use model::batch::Batch;
use model::layout::Layout;
use model::plan::Plan;
use model::reject::Reject;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::Writer;

use crate::error::Error;
use crate::occurrences;

pub struct Job {
    pub entry: Entry,
    pub plan: Plan,
    pub layout: Option<Layout>,
}

/// A staged chunk, read back.
pub struct Loaded {
    pub batch: Batch,
    /// The records to write: those neither rejected nor superseded.
    pub records: Vec<usize>,
    /// Counts the chunk, and its superseded records.
    pub tally: Tally,
    /// The records whose `occurrence` is too large for its column.
    pub rejects: Vec<Reject>,
}

impl Job {
    /// None unless the import is in this status, and no stop has been asked for.
    pub async fn enter(
        connection: &mut PgConnection,
        import: ImportId,
        status: Status,
    ) -> Result<Option<Self>, Error> {
        match gate::enter(connection, import).await? {
            Some(entry) if entry.is_newer() && !entry.status.has_ended() => Err(Error::Newer),
            Some(entry) if entry.is_in(status) => {
                let (plan, layout) = imports::plan(connection, import).await?;
                Ok(Some(Self { entry, plan, layout }))
            }
            _ => Ok(None),
        }
    }

    pub fn writer(&self, is_last_try: bool) -> Writer<'_> {
        Writer { plan: &self.plan, options: &self.entry.options, import: self.entry.id, is_last_try }
    }
}

/// Stores pages of an import's journal, and counts them in its tally.
pub async fn store(
    connection: &mut PgConnection,
    import: ImportId,
    pages: Pages,
    tally: &mut Tally,
) -> Result<(), Error> {
    let started = Instant::now();
    let (summary, pages) = pages.finish()?;
    for page in pages {
        journal::add(connection, import, &page?).await?;
    }
    if !summary.tables.is_empty() {
        tally.spend("journal", started.elapsed());
    }
    tally.journal += summary;
    Ok(())
}

pub async fn load(connection: &mut PgConnection, writer: Writer<'_>, number: u32) -> Result<Loaded, Error> {
    let Writer { plan, import, .. } = writer;
    let started = Instant::now();
    let staged = chunks::load(connection, import, number).await?;
    let mut batch = Batch::decode(&staged.batch)?;
    let rejects = occurrences::fill(connection, import, number, plan, &mut batch).await?;
    let good = (0..batch.records.len()).filter(|&record| batch.records[record].is_sound());
    let (superseded, records): (Vec<_>, Vec<_>) =
        good.partition(|&record| staged.superseded.binary_search(&(record as i32)).is_ok());
    let mut tally = Tally { chunks_committed: 1, committed: batch.records.len() as u64, ..Tally::default() };
    tally.counts.superseded = superseded.len() as u64;
    tally.spend("load", started.elapsed());
    Ok(Loaded { batch, records, tally, rejects })
}
