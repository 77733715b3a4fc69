//! Whether an import can be undone, and what an undo leaves on the row of the import that it took back.

use model::kind::Task;
use model::{Code, ImportId, Notice};
use sqlx::PgConnection;

use crate::{Entry, JournalState, imports, once};

impl Entry {
    /// Why it has no journal, if it has none.
    pub fn no_journal(&self) -> Option<Notice> {
        let message = match (self.journal, &self.tally.journal.gap) {
            (Some(JournalState::Kept), None) => return None,
            (Some(JournalState::Erased), _) => "The admin has erased this import's journal.".to_owned(),
            (_, Some(gap)) => format!("This import could keep no journal, as {gap}."),
            (Some(JournalState::Expired), None) => {
                "This import's journal has expired. LONGSHORE_JOURNAL_RETENTION says how long one is kept."
                    .to_owned()
            }
            (None, None) if self.options.keeps_journal() => {
                "This import has no journal, as it was accepted by a release that kept none.".to_owned()
            }
            (None, None) => "This import kept no journal, as it had journal=false.".to_owned(),
        };
        Some(Notice::new(Code::NoJournal, format!("{message} Its changes cannot be shown or undone.")))
    }

    /// Why no retry, removal or undo of it can be made now, if none can.
    pub fn follow_up_obstacle(&self) -> Option<Notice> {
        if self.is_newer() {
            let message = "A newer release of Longshore made this import. Ask an ingest of that release.";
            return Some(Notice::new(Code::UnreadableImport, message));
        }
        let message = "The import has not ended. Wait for it, or cancel it first.";
        self.damage().or_else(|| (!self.status.has_ended()).then(|| Notice::new(Code::StillRunning, message)))
    }

    /// Why it is not `undoable`, if it is not.
    pub fn undo_obstacle(&self) -> Option<Notice> {
        self.follow_up_obstacle().or_else(|| match self.undone_by.filter(|_| self.undone) {
            _ if !self.kind().is_kept() => Some(Notice::new(
                Code::NotUndoable,
                "A dry run changes nothing, so there is nothing to undo.",
            )),
            Some(undo) => Some(Notice::new(
                Code::AlreadyUndone,
                format!(
                    "Import {undo} has undone all of this one, and an import is undone only once. To go back or forth from here, undo the latest undo."
                ),
            )),
            None => self.no_journal(),
        })
    }
}

/// An undo of this import that has not ended. Ask while holding its row, which no undo is admitted without.
pub async fn open(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<ImportId>> {
    let sql = "select id from longshore.imports where finished_at is null and undo_of = $1 limit 1";
    sqlx::query_scalar(sql).bind(id).fetch_optional(connection).await
}

/// Inside the transaction of a real undo of `undone`, after its rejects have been added.
pub(crate) async fn note(connection: &mut PgConnection, undo: &Entry, undone: ImportId) -> sqlx::Result<()> {
    // An undo that was queued behind one that took back everything leaves the credit with that one.
    let query = sqlx::query_scalar(
        "update longshore.imports
         set undone_by = $2, undone = not exists (select from longshore.rejects where import_id = $2)
         where id = $1 and not undone returning undone",
    );
    if query.bind(undone).bind(undo.id).fetch_optional(&mut *connection).await? == Some(true) {
        once::release(connection, undo).await?;
    }
    let earlier = imports::get(connection, undone).await?.filter(|earlier| earlier.has_committed);
    if let Some(Task::Undo { import }) = earlier.map(|earlier| earlier.kind().task) {
        // Records that had been taken back are there again, so the next undo must try them all.
        let sql = "update longshore.imports set undone_by = null where id = $1 and not undone";
        sqlx::query(sql).bind(import).execute(connection).await?;
    }
    Ok(())
}
