//! One function and one guarded statement for each move that an import makes.
//!
//! Each gives the import as it now is, or `None` if it was not in the state that the move starts from.

use std::time::Duration;

use jiff::Timestamp;
use model::kind::{ImportKind, Task};
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;
use model::tally::Tally;
use model::{ImportId, Notice, version};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::files::{self, Cut};
use crate::imports::{EntryQuery, one};
use crate::json::{from_text, storable, to_ascii, to_text};
use crate::runs::{self, NewRun};
use crate::{Entry, JournalState, journal, once, outbox, throughput, undo};

pub(crate) type Moved = sqlx::Result<Option<Entry>>;

/// An update of the import `$1`, as a new revision.
macro_rules! update {
    ($set:literal where $guard:literal) => {
        sqlx::query_scalar(concat!(
            "update longshore.imports i set revision = revision + 1, updated_at = clock_timestamp(), moved_at = now(), ",
            $set,
            " where id = $1 and ",
            $guard,
            " returning to_jsonb(i)"
        ))
    };
}
pub(crate) use update;

/// What was worked out from the start of the file.
pub struct Reading {
    pub plan: Plan,
    pub layout: Layout,
    pub options: Options,
    pub warnings: Vec<Notice>,
}

/// Likewise, from the start of each file of a set.
pub struct SetReading {
    /// The set's own.
    pub plan: Plan,
    pub options: Options,
    pub warnings: Vec<Notice>,
    /// Those of the targets that have files.
    pub lanes: Vec<String>,
    pub runs: Vec<NewRun>,
}

pub async fn begin_staging(
    connection: &mut PgConnection,
    id: ImportId,
    task: Task,
    reading: &Reading,
) -> Moved {
    let Reading { plan, layout, options, warnings } = reading;
    let kind = ImportKind::new(task, options, plan.needs_single_transaction());
    let moved = move_to_staging(connection, id, kind, (options, warnings), None).await?;
    if moved.is_some() {
        record_plan(connection, id, plan, Some(layout)).await?;
    }
    Ok(moved)
}

pub async fn begin_staging_set(
    connection: &mut PgConnection,
    id: ImportId,
    task: Task,
    reading: &SetReading,
) -> Moved {
    let SetReading { plan, options, warnings, lanes, runs } = reading;
    let kind = ImportKind::new(task, options, false);
    let moved = move_to_staging(connection, id, kind, (options, warnings), Some(lanes)).await?;
    if moved.is_some() {
        record_plan(connection, id, plan, None).await?;
        runs::add(connection, id, runs).await?;
    }
    Ok(moved)
}

async fn move_to_staging(
    connection: &mut PgConnection,
    id: ImportId,
    kind: ImportKind,
    (options, warnings): (&Options, &[Notice]),
    lanes: Option<&[String]>,
) -> Moved {
    let query = update!(
        "status = 'staging', options = $2, warnings = warnings || $3::text::jsonb, whole = $4, waiting = null,
         plan_version = $5, lanes = $6"
        where "status = 'queued' and stop is null"
    );
    let warnings = storable(connection, Some(&warnings)).await?;
    let query = query.bind(id).bind(Json(options)).bind(warnings);
    one(connection, query.bind(!kind.is_per_chunk()).bind(version::PLAN as i32).bind(lanes)).await
}

async fn record_plan(
    connection: &mut PgConnection,
    id: ImportId,
    plan: &Plan,
    layout: Option<&Layout>,
) -> sqlx::Result<()> {
    let query =
        sqlx::query("update longshore.plans set plan = $2, layout = $3 where import_id = $1").bind(id);
    query.bind(to_text(plan)?).bind(layout.map(to_ascii).transpose()?).execute(connection).await.map(drop)
}

/// `cuts` goes by the files' numbers.
pub async fn finish_cutting(connection: &mut PgConnection, id: ImportId, cuts: &[Cut]) -> Moved {
    let (query, all) =
        (update!("total = $2, chunks = $3" where "status = 'staging' and chunks is null"), Cut::sum(cuts));
    let moved = one(connection, query.bind(id).bind(all.records as i64).bind(all.chunks as i32)).await?;
    if moved.as_ref().is_some_and(Entry::is_set) {
        files::note_cuts(connection, id, cuts).await?;
    }
    Ok(moved)
}

/// Adds the tallies that workers have left to those of a locked import.
pub async fn add_tallies(connection: &mut PgConnection, entry: &Entry) -> Moved {
    // A single transaction has noted its progress as it went.
    let query = sqlx::query_scalar(concat!(
        "with taken as (delete from longshore.tallies where import_id = $1 returning tally), noted as (",
        throughput::note!(
            "coalesce(sum(jsonb_path_query_first(tally, '$.staged.floor()', silent => true)::numeric), 0),
             greatest(sum(jsonb_path_query_first(tally, '$.committed.floor()', silent => true)::numeric) - $2, 0)
             from taken having count(*) > 0"
        ),
        ") select tally::text from taken"
    ));
    let left: Vec<String> =
        query.bind(entry.id).bind(entry.uncommitted as i64).fetch_all(&mut *connection).await?;
    if left.is_empty() || entry.unreadable.iter().any(|column| column == "tally") {
        return Ok(None);
    }
    let (mut sum, mut is_exact) = (entry.tally.clone(), true);
    for tally in left {
        match from_text::<Tally>(&tally) {
            Ok(tally) => sum += tally,
            Err(_) => is_exact = false,
        }
    }
    is_exact &= files::add_tallies(connection, entry.id, std::mem::take(&mut sum.files)).await?;
    let query = update!("tally = $2, waiting = null" where "revision = $3");
    let added = one(connection, query.bind(entry.id).bind(Json(sum)).bind(entry.revision as i64)).await?;
    if is_exact {
        return Ok(added);
    }
    Ok(request_stop(connection, entry.id, Some(&postgres::unreadable("the counts of a chunk")))
        .await?
        .or(added))
}

pub async fn note_duplicates_found(connection: &mut PgConnection, id: ImportId, took: Duration) -> Moved {
    let query = update!(
        "duplicates_settled = true, tally = jsonb_set(tally, '{micros,duplicates}', to_jsonb($2::bigint))"
        where "finished_at is null and not duplicates_settled"
    );
    one(connection, query.bind(id).bind(took.as_micros() as i64)).await
}

pub async fn begin_committing(connection: &mut PgConnection, id: ImportId) -> Moved {
    let query = update!(
        "status = 'committing', committing_at = clock_timestamp(), waiting = null"
        where "status in ('queued', 'staging') and stop is null and duplicates_settled"
    );
    one(connection, query.bind(id)).await
}

/// Records that the first `items` work items are, or are about to be, on the queue.
pub async fn dispatch(
    connection: &mut PgConnection,
    id: ImportId,
    items: u32,
    paced_until: Option<Timestamp>,
) -> Moved {
    let query = update!(
        "dispatched = $2, paced_until = $3::text::timestamptz"
        where "status = 'committing' and stop is null and dispatched < $2"
    );
    one(connection, query.bind(id).bind(items as i32).bind(paced_until.map(|time| time.to_string()))).await
}

pub async fn begin_finishing(connection: &mut PgConnection, id: ImportId) -> Moved {
    one(connection, update!("status = 'finishing'" where "status = 'committing' and stop is null").bind(id))
        .await
}

/// The last step inside a single transaction. It puts the import past cancelling.
pub async fn note_committed(connection: &mut PgConnection, id: ImportId) -> Moved {
    let query = update!("status = 'finishing', sealed = true" where "status = 'committing' and stop is null");
    let moved = one(connection, query.bind(id)).await?;
    if let Some(entry) = moved.as_ref().filter(|entry| entry.kind().is_kept()) {
        match entry.kind().task {
            Task::Remove { .. } => once::release(connection, entry).await?,
            Task::Undo { import } => undo::note(connection, entry, import).await?,
            Task::Load { .. } | Task::Mirror { .. } => {}
        }
    }
    Ok(moved)
}

pub async fn complete(connection: &mut PgConnection, id: ImportId) -> Moved {
    let query = update!(
        "status = 'completed', finished_at = clock_timestamp()" where "status = 'finishing' and stop is null"
    );
    ended(connection, query.bind(id)).await
}

/// Asks for the import to fail with this error, or with none to be cancelled. The first to ask decides.
pub async fn request_stop(connection: &mut PgConnection, id: ImportId, error: Option<&Notice>) -> Moved {
    let query = update!(
        "stop = case when $2::text is null then 'cancelled' else 'failed' end, error = $2::jsonb"
        where "finished_at is null and stop is null and not sealed"
    );
    let error = storable(connection, error).await?;
    one(connection, query.bind(id).bind(error)).await
}

/// Ends an import as was asked. The caller has closed its gate and added its tallies.
pub async fn stop(connection: &mut PgConnection, id: ImportId) -> Moved {
    let query = update!(
        "status = stop, finished_at = clock_timestamp(), once_key = null" where "finished_at is null and stop is not null"
    );
    ended(connection, query.bind(id)).await
}

async fn ended(connection: &mut PgConnection, query: EntryQuery<'_>) -> Moved {
    let mut moved = one(connection, query).await?;
    if let Some(entry) = &mut moved {
        files::attach(connection, entry).await?;
        outbox::announce(connection, entry).await?;
        crate::sweep::make_due(connection, &entry.target, &entry.tally).await?;
        // Nobody can read a journal with a gap, so its pages go at the next purge.
        if entry.journal == Some(JournalState::Kept) && !entry.has_journal() {
            journal::expire(connection, &[entry.id]).await?;
        }
    }
    Ok(moved)
}
