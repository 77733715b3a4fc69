//! Walking a journal with one page in memory. No transaction outlasts a step, so a slow reader holds no connection.

use std::sync::Arc;

use ledger::journal::{self, Heading};
use model::catalog::Name;
use model::journal::{Page, PageError};
use model::plan::{Actor, Plan};
use model::{Code, ImportId};
use postgres::fault::unreadable;
use tables::journal::show;

use super::filter::Filter;
use super::format::Format;
use super::render::Slice;
use super::rows::{Row, select};
use crate::refusal::Refusal;
use crate::state::Ingest;

#[derive(Debug, thiserror::Error)]
pub enum Unread {
    #[error("the journal could not be read")]
    Ledger(#[from] sqlx::Error),
    #[error("the journal was purged or erased while it was read")]
    Gone,
    #[error(transparent)]
    Page(#[from] PageError),
    /// Not an error's source, since the server's own words may quote a value.
    #[error("the journal's values could not be shown: {}", postgres::fault::redacted(.0))]
    Values(sqlx::Error),
    #[error("a value of the journal is not JSON")]
    Json(#[from] serde_json::Error),
    #[error("the journal could not be unpacked")]
    Thread(#[from] tokio::task::JoinError),
}

impl From<Unread> for Refusal {
    fn from(unread: Unread) -> Self {
        match unread {
            Unread::Ledger(error) => error.into(),
            Unread::Values(error) => Self::of_target(error),
            Unread::Gone => {
                Self::new(Code::NoJournal, "The import's journal has just been purged or erased.")
            }
            Unread::Page(_) | Unread::Json(_) | Unread::Thread(_) => unreadable(&unread).into(),
        }
    }
}

pub struct Reader {
    ingest: Ingest,
    id: ImportId,
    actor: Actor,
    /// The tables that records fill, the root first.
    filled: Arc<[Name]>,
    /// The names of a set's.
    files: Vec<String>,
    filter: Filter,
    headings: std::vec::IntoIter<Heading>,
    page: Page,
    /// The page's rows that are wanted, and how many of them have been given.
    rows: Vec<Row>,
    given: usize,
    /// How many more rows later pages may give.
    left: usize,
}

impl Reader {
    pub fn new(
        ingest: Ingest,
        id: ImportId,
        (plan, files): (&Plan, Vec<String>),
        headings: Vec<Heading>,
        filter: Filter,
        limit: usize,
    ) -> Self {
        Self {
            ingest,
            id,
            actor: plan.actor.clone(),
            filled: plan.nodes.iter().map(|node| node.table.name.clone()).collect(),
            files,
            filter,
            headings: headings.into_iter(),
            page: Page::default(),
            rows: Vec::new(),
            given: 0,
            left: limit,
        }
    }

    /// The next slice of lines, which is empty for a page that has none. It reads one page at most.
    pub async fn next(&mut self, format: Format) -> Result<Option<String>, Unread> {
        if self.given == self.rows.len() {
            let Some(heading) = self.headings.next().filter(|_| self.left > 0) else { return Ok(None) };
            self.turn_to(heading).await?;
        }
        let (mut slice, mut lines) = (Slice::new(&self.page, &self.rows[self.given..]), String::new());
        if slice.len() > 0 {
            let rendering = self.ingest.ledger.transact(async |db| {
                show::enter(db, &self.actor).await?;
                slice.render(db).await
            });
            rendering.await.map_err(Unread::Values)?;
        }
        slice.changes().try_for_each(|change| format.write(change, &self.files, &mut lines))?;
        self.given += slice.len();
        Ok(Some(lines))
    }

    async fn turn_to(&mut self, heading: Heading) -> Result<(), Unread> {
        (self.page, self.rows, self.given) = Default::default();
        let (id, filter, filled) = (self.id, self.filter.clone(), self.filled.clone());
        let packed =
            self.ingest.ledger.transact(async |db| journal::page(db, id, heading.number).await).await?;
        let packed = packed.ok_or(Unread::Gone)?;
        let unpacking = tokio::task::spawn_blocking(move || {
            Page::unpack(&packed).map(|page| (select(&page, &filter, &filled), page))
        });
        (self.rows, self.page) = unpacking.await??;
        self.rows.truncate(self.left);
        self.left -= self.rows.len();
        Ok(())
    }
}
