//! Checking a retry, a removal or an undo of an ended import.

use ledger::admission::NewImport;
use ledger::events::AuditKind;
use ledger::{Entry, imports};
use model::kind::Task;
use model::names::shown;
use model::options::Options;
use model::plan::Fill;
use model::target::Right;
use model::{Code, ImportId, Status};
use sqlx::PgConnection;
use tables::undo::check;

use super::intake;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};

pub const REMOVAL_OPTIONS: &[&str] = &["dry_run"];
pub const UNDO_OPTIONS: &[&str] = &["dry_run", "max_rejects"];

/// Names and values, as on a query string, in order of name.
type Pairs = Vec<(String, String)>;

pub enum FollowUp {
    /// With these options and params changed, and only if the target is at this version.
    Retry(Pairs, Option<i32>),
    Removal(Pairs),
    Undo(Pairs),
}

impl FollowUp {
    /// Stored fingerprints are of the first two forms, so those stay as they are.
    pub fn fingerprint(&self, of: ImportId) -> String {
        let what = match self {
            Self::Retry(changes, None) => serde_json::json!({"Retry": changes}),
            Self::Removal(options) if options.is_empty() => "Removal".into(),
            Self::Retry(changes, Some(version)) => serde_json::json!(["Retry", changes, version]),
            Self::Removal(options) => serde_json::json!(["Removal", options]),
            Self::Undo(options) => serde_json::json!(["Undo", options]),
        };
        digest(&(what, of))
    }

    pub fn audit_kind(&self) -> AuditKind {
        match self {
            Self::Retry(..) => AuditKind::RetryRequested,
            Self::Removal(_) => AuditKind::RemoveRequested,
            Self::Undo(_) => AuditKind::UndoRequested,
        }
    }

    /// Nothing is written.
    pub async fn prepare(
        self,
        connection: &mut PgConnection,
        caller: &Caller,
        entry: &Entry,
    ) -> Answer<NewImport> {
        let mut ask = Ask::same_as(entry);
        if !matches!(self, Self::Undo(_)) {
            entry.follow_up_obstacle().map_or(Ok(()), Err)?;
        }
        match self {
            Self::Retry(changes, version) => {
                ask.target_version = version;
                let new = retry(connection, caller, ask, entry, changes).await?;
                Ok(NewImport { bytes: entry.bytes, retry_of: Some(entry.id), ..new })
            }
            Self::Removal(options) => {
                let kind = entry.kind();
                if kind.task.original().is_none() || !kind.is_kept() && entry.status == Status::Completed {
                    let message = "A removal, an undo or a dry run has no rows of its own to remove. \
                                   To take back a removal or an undo, undo it.";
                    return Err(Refusal::new(Code::NotRemovable, message));
                }
                ask.request.options = options;
                removal(connection, caller, ask, entry, entry.id).await
            }
            Self::Undo(options) => {
                ask.request.options = options;
                undo(connection, caller, ask, entry, entry.id).await
            }
        }
    }
}

async fn retry(
    connection: &mut PgConnection,
    caller: &Caller,
    mut ask: Ask,
    entry: &Entry,
    changes: Pairs,
) -> Answer<NewImport> {
    let task = entry.kind().task;
    let limits = match task {
        Task::Remove { .. } => Some(("A removal", REMOVAL_OPTIONS)),
        Task::Undo { .. } => Some(("An undo", UNDO_OPTIONS)),
        Task::Load { .. } | Task::Mirror { .. } => None,
    };
    for (name, value) in changes {
        if let Some((what, taken)) = limits.filter(|(_, taken)| !taken.contains(&name.as_str())) {
            let message =
                format!("{what} takes only {}. Retry it without {}.", taken.join(" and "), shown(&name));
            return Err(Refusal::new(Code::InvalidOption, message));
        }
        // With nothing to take back, an empty value is judged as it is on an upload.
        if !(value.is_empty() && ask.unset(&name)) {
            ask.set(name, value);
        }
    }
    caller.permit(&ask)?;
    match task {
        Task::Load { .. } | Task::Mirror { .. } => intake::prepare(connection, caller, ask, task).await,
        Task::Remove { import } => removal(connection, caller, ask, entry, import).await,
        Task::Undo { import } => undo(connection, caller, ask, entry, import).await,
    }
}

/// `entry` is the import to remove, or an earlier removal of it.
async fn removal(
    connection: &mut PgConnection,
    caller: &Caller,
    ask: Ask,
    entry: &Entry,
    import: ImportId,
) -> Answer<NewImport> {
    let new = intake::prepare(connection, caller, ask, Task::Remove { import }).await?;
    if !new.plan.root().fills.contains(&Fill::ImportId) {
        let message = "The target has no column with import_id = true, so nothing says which rows this import inserted.";
        return Err(Refusal::new(Code::NotRemovable, message));
    }
    // Its marks are in the zone of the rows that it takes back.
    let marks = new.plan.nodes.iter().any(|node| node.soft_delete().is_some());
    let timezone = entry.options.timezone.clone().filter(|_| marks);
    let options = Options { timezone, journal: new.options.journal, ..asked_for(&new)? };
    Ok(NewImport { once_key: None, total: Some(0), options, ..new })
}

/// `entry` is the import to undo, or an earlier undo of it.
async fn undo(
    connection: &mut PgConnection,
    caller: &Caller,
    ask: Ask,
    entry: &Entry,
    import: ImportId,
) -> Answer<NewImport> {
    caller.permit_right(connection, entry, Right::Undo).await?;
    let undone = undoable(imports::get(connection, import).await?)?;
    let journal = &undone.tally.journal;
    // First, as a target that no longer fits its table would hide the cause.
    check::ensure_unaltered(connection, journal).await?;
    let new = intake::prepare(connection, caller, ask, Task::Undo { import }).await.map_err(|refusal| {
        let message =
            "The target's params are no longer those that the import had. Put them back to undo it.";
        let is_of_params = refusal.is(Code::UnknownParam) || refusal.is(Code::MissingParam);
        if is_of_params { Refusal::new(Code::InvalidTarget, message) } else { refusal }
    })?;
    let (then, _) = imports::plan(connection, import).await?;
    check::ensure_possible(connection, &new.plan, &then, journal).await?;
    let options = Options { timezone: undone.options.timezone.clone(), ..asked_for(&new)? };
    Ok(NewImport { once_key: None, total: Some(journal.records), options, warnings: Vec::new(), ..new })
}

/// The import, unless it is gone or cannot be undone now.
pub fn undoable(entry: Option<Entry>) -> Answer<Entry> {
    let purged =
        || Refusal::new(Code::NoJournal, "The import to undo has been purged, and its journal with it.");
    let entry = entry.ok_or_else(purged)?;
    entry.undo_obstacle().map_or(Ok(entry), |obstacle| Err(obstacle.into()))
}

/// The request's own options. The target's are for files.
fn asked_for(new: &NewImport) -> Answer<Options> {
    let mut options = Options::default();
    new.request.options.iter().try_for_each(|(name, text)| options.set(name, text))?;
    Ok(options)
}
