//! How every piece of work begins: inside its import's gate, with the import's row and plan.

use std::time::Instant;

use ledger::{Entry, gate, holds, imports, journal};
use model::layout::Layout;
use model::message::Item;
use model::plan::Plan;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::Writer;

use crate::error::Error;

pub struct Job {
    pub entry: Entry,
    pub plan: Plan,
    pub layout: Option<Layout>,
}

impl Job {
    /// None unless the import is `ready` for the work.
    pub async fn enter(
        connection: &mut PgConnection,
        import: ImportId,
        ready: fn(&Entry) -> bool,
    ) -> Result<Option<Self>, Error> {
        match gate::enter(connection, import).await? {
            Some(entry) if entry.is_newer() && !entry.status.has_ended() => Err(Error::Newer),
            Some(entry) if ready(&entry) => {
                let (plan, layout) = imports::plan(connection, import).await?;
                Ok(Some(Self { entry, plan, layout }))
            }
            _ => Ok(None),
        }
    }

    /// As [`Self::enter`], for a commit. It hands the item back if the import is on hold.
    pub async fn enter_to_commit(
        connection: &mut PgConnection,
        import: ImportId,
        item: Item,
    ) -> Result<Option<Self>, Error> {
        match Self::enter(connection, import, |entry| entry.is_in(Status::Committing)).await? {
            Some(job) if job.entry.is_on_hold() => {
                Ok(holds::hand_back(connection, import, item).await.map(|()| None)?)
            }
            job => Ok(job),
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
