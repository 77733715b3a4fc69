//! How every piece of work begins: inside its import's gate, with the import's row.

use std::time::Instant;

use ledger::runs::Run;
use ledger::{Entry, gate, holds, journal};
use model::message::Item;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::Writer;

use crate::error::Error;

/// None unless the import is `ready` for the work.
pub async fn enter(
    connection: &mut PgConnection,
    import: ImportId,
    ready: fn(&Entry) -> bool,
) -> Result<Option<Entry>, Error> {
    match gate::enter(connection, import).await? {
        Some(entry) if entry.is_newer() && !entry.status.has_ended() => Err(Error::Newer),
        entry => Ok(entry.filter(ready)),
    }
}

/// As [`enter`], for a commit. It hands the item back if the import is on hold.
pub async fn enter_to_commit(
    connection: &mut PgConnection,
    import: ImportId,
    item: Item,
) -> Result<Option<Entry>, Error> {
    match enter(connection, import, |entry| entry.is_in(Status::Committing)).await? {
        Some(entry) if entry.is_on_hold() => {
            Ok(holds::hand_back(connection, import, item).await.map(|()| None)?)
        }
        entry => Ok(entry),
    }
}

pub fn writer(import: ImportId, run: &Run, is_last_try: bool) -> Writer<'_> {
    Writer { plan: &run.plan, options: &run.options, import, is_last_try, deferral: None }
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
