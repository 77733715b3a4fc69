//! An import holds its `once` key for as long as its rows are there, through removals, undos and undos of those.

use model::kind::Task;
use model::{Code, ImportId, Notice};
use sqlx::PgConnection;

use crate::{Entry, imports};

/// What a removal or an undo comes to, for the import of a file that it goes back to.
enum Effect {
    TakesAway(ImportId),
    BringsBack(ImportId),
    /// It is a file's import itself, it takes back nothing, or the imports before it have been purged.
    None,
}

/// Lets one transaction at a time take a key.
pub(crate) async fn lock(connection: &mut PgConnection, key: &str) -> sqlx::Result<()> {
    let query = sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore accept ' || $1, 0))");
    query.bind(key).execute(connection).await.map(drop)
}

async fn effect(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Effect> {
    let (mut task, mut effect) = (entry.kind().task, Effect::None);
    while let Task::Remove { import } | Task::Undo { import } = task {
        let Some(earlier) = imports::get(connection, import).await? else { return Ok(Effect::None) };
        task = earlier.kind().task;
        if task.original().is_none() && earlier.tally.journal.records == 0 {
            return Ok(Effect::None);
        }
        effect = match effect {
            Effect::TakesAway(_) => Effect::BringsBack(import),
            Effect::BringsBack(_) | Effect::None => Effect::TakesAway(import),
        };
    }
    Ok(effect)
}

/// For a removal, or an undo with no reject, as it commits.
pub(crate) async fn release(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<()> {
    let Effect::TakesAway(holder) = effect(connection, entry).await? else { return Ok(()) };
    let task = entry.kind().task;
    // Repeating an undo that left some of the rows leaves them too.
    let query = sqlx::query(
        "update longshore.imports set released_once = once_key, once_key = null
         where id = $1 and once_key is not null and (id = $2 or released_once is not null)",
    );
    query.bind(holder).bind(task.undo_of().or(task.removal_of())).execute(connection).await.map(drop)
}

/// For an undo that has taken some records back. Gives its error if another import has had the key since.
pub async fn retake(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Option<Notice>> {
    let Effect::BringsBack(holder) = effect(connection, entry).await? else { return Ok(None) };
    let query = sqlx::query_scalar(
        "select released_once from longshore.imports where id = $1 and once_key is null and released_once is not null",
    );
    let key: Option<String> = query.bind(holder).fetch_optional(&mut *connection).await?;
    let Some(key) = key else { return Ok(None) };
    lock(connection, &key).await?;
    let query = sqlx::query(
        "update longshore.imports set once_key = $2
         where id = $1 and not exists (select from longshore.imports where once_key = $2)",
    );
    let is_taken = query.bind(holder).bind(key).execute(connection).await?.rows_affected() == 0;
    let message = format!(
        "This would bring back the rows of import {holder}, but the target admits one import for these params, \
         and another has come since. Undo or remove that one first."
    );
    Ok(is_taken.then(|| Notice::new(Code::AlreadyImported, message)))
}
