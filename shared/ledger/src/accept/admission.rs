//! Entering an import in the ledger.

use model::kind::{ImportKind, Task};
use model::options::Options;
use model::plan::Plan;
use model::{ImportId, Notice, Params};
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::imports::one;
use crate::json::to_text;
use crate::{Entry, Owner, Request, lanes, once, outbox, owners};

#[derive(Serialize)]
pub struct NewImport {
    pub id: ImportId,
    pub client: String,
    pub ticket: Option<uuid::Uuid>,
    pub target: String,
    pub target_version: Option<i32>,
    pub filename: Option<String>,
    #[serde(skip)]
    pub task: Task,
    pub bytes: u64,
    /// Known at once if it has no file.
    pub total: Option<u64>,
    pub request: Request,
    pub options: Options,
    pub params: Params,
    pub retry_of: Option<ImportId>,
    pub repair_of: Option<ImportId>,
    /// Its original is held for its client, and other imports may have it too.
    #[serde(skip)]
    pub is_of_held_upload: bool,
    pub lane: Option<String>,
    /// For a set.
    pub lanes: Option<Vec<String>>,
    pub once_key: Option<String>,
    pub idempotency_key: Option<String>,
    pub fingerprint: Option<String>,
    pub traceparent: Option<String>,
    pub warnings: Vec<Notice>,
    #[serde(skip)]
    pub plan: Plan,
}

pub enum Admission {
    Accepted(Box<Entry>),
    /// This import holds the same `once` key.
    Taken(Box<Entry>),
}

pub async fn accept(connection: &mut PgConnection, new: &NewImport, owner: Owner) -> sqlx::Result<Admission> {
    if let Some(key) = &new.once_key {
        once::lock(connection, key).await?;
    }
    lanes::join(connection, new.lane.as_deref(), new.lanes.is_some()).await?;
    if let Some(holder) = once_holder(connection, new).await? {
        return Ok(Admission::Taken(Box::new(holder)));
    }
    let Json(entry): Json<Entry> = sqlx::query_scalar(
        "with plan as (insert into longshore.plans (import_id, plan) values ($3, $2))
         insert into longshore.imports as i (
             id, client, target, target_version, filename, request, options, params, retry_of, idempotency_key,
             fingerprint, traceparent, bytes, lane, lanes, once_key, warnings, total, repair_of, ticket,
             owner, plan_version, original, removal_of, whole, chunks, undo_of, journal, pages_kept,
             created_at, updated_at, moved_at
         )
         select id, client, target, target_version, filename, request, options, params, retry_of, idempotency_key,
                fingerprint, traceparent, bytes, lane, lanes, once_key, warnings, total, repair_of, ticket,
                $4, $5, $6, $7, $8, $9, $10, case when $11 then 'kept' end, $11, at, at, at
         from jsonb_populate_record(null::longshore.imports, $1), clock_timestamp() at
         returning to_jsonb(i)",
    )
    .bind(Json(new))
    .bind(to_text(&new.plan)?)
    .bind(new.id)
    .bind(owner.id())
    .bind(model::version::PLAN as i32)
    .bind(new.task.original())
    .bind(new.task.removal_of())
    .bind(!ImportKind::new(new.task, &new.options, new.lanes.is_none() && new.plan.needs_single_transaction()).is_per_chunk())
    // With no file, it has no chunks.
    .bind(new.task.original().is_none().then_some(0))
    .bind(new.task.undo_of())
    .bind(new.plan.journal.is_some())
    .fetch_one(&mut *connection)
    .await?;
    outbox::announce(connection, &entry).await?;
    Ok(Admission::Accepted(Box::new(entry)))
}

pub async fn once_holder(connection: &mut PgConnection, new: &NewImport) -> sqlx::Result<Option<Entry>> {
    let Some(key) = &new.once_key else { return Ok(None) };
    let query =
        || sqlx::query_scalar("select to_jsonb(i) from longshore.imports i where once_key = $1").bind(key);
    match one(connection, query()).await? {
        // It keeps the key if its commit had gone through.
        Some(holder) if owners::end_if_abandoned(connection, &holder).await? => {
            one(connection, query()).await
        }
        holder => Ok(holder),
    }
}
