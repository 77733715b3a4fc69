//! The audit log: what became of imports, and who changed what.

use model::{ImportId, Status};
use serde_json::{Value, json};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditKind {
    ImportQueued,
    ImportCompleted,
    ImportFailed,
    ImportCancelled,
    CancelRequested,
    RetryRequested,
    RemoveRequested,
    TargetStored,
    TargetDeleted,
    TokenCreated,
    TokenRevoked,
    Purged,
}

impl AuditKind {
    /// An import's own events have the types that they have on the broker.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ImportQueued => "longshore.import.queued",
            Self::ImportCompleted => "longshore.import.completed",
            Self::ImportFailed => "longshore.import.failed",
            Self::ImportCancelled => "longshore.import.cancelled",
            Self::CancelRequested => "longshore.import.cancel_requested",
            Self::RetryRequested => "longshore.import.retry_requested",
            Self::RemoveRequested => "longshore.import.remove_requested",
            Self::TargetStored => "longshore.target.stored",
            Self::TargetDeleted => "longshore.target.deleted",
            Self::TokenCreated => "longshore.token.created",
            Self::TokenRevoked => "longshore.token.revoked",
            Self::Purged => "longshore.purged",
        }
    }

    /// The type that a name stands for: it may leave out `longshore.` or `longshore.import.`.
    pub fn in_full(name: &str) -> String {
        match name {
            _ if name.starts_with("longshore.") => name.to_owned(),
            _ if name.contains('.') || name == "purged" => format!("longshore.{name}"),
            _ => format!("longshore.import.{name}"),
        }
    }
}

/// Something that a caller did.
pub struct Audit<'a> {
    pub kind: AuditKind,
    /// The client who did it.
    pub actor: &'a str,
    /// The client who may read of it, besides the admin.
    pub client: &'a str,
    pub target: Option<&'a str>,
    pub import: Option<ImportId>,
    /// An object, with no secret in it.
    pub detail: Value,
}

/// Call it in the transaction that makes the change.
pub async fn record(connection: &mut PgConnection, audit: Audit<'_>) -> sqlx::Result<()> {
    sqlx::query(
        "insert into longshore.events (id, created_at, type, actor, client, target, import_id, detail)
         values ($1, clock_timestamp(), $2, nullif($3, ''), $4, $5, $6, $7)",
    )
    .bind(Uuid::now_v7())
    .bind(audit.kind.as_str())
    .bind(audit.actor)
    .bind(audit.client)
    .bind(audit.target)
    .bind(audit.import)
    .bind(Json(audit.detail))
    .execute(connection)
    .await
    .map(drop)
}

/// Records that an import was queued, or has ended.
pub(crate) async fn record_import(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<()> {
    let import = entry.import();
    let kind = match import.status {
        Status::Completed => AuditKind::ImportCompleted,
        Status::Failed => AuditKind::ImportFailed,
        Status::Cancelled => AuditKind::ImportCancelled,
        _ => AuditKind::ImportQueued,
    };
    let detail = if import.status.has_ended() {
        json!({"filename": import.filename, "counts": import.counts, "error": import.error})
    } else {
        json!({"filename": import.filename, "params": import.params,
               "retry_of": import.retry_of, "removal_of": import.removal_of})
    };
    // Who asked for a retry, a removal or a cancel is in an event of its own.
    let is_submitted = kind == AuditKind::ImportQueued && import.retry_of.or(import.removal_of).is_none();
    let actor = if is_submitted { entry.client.as_str() } else { "" };
    let (client, target) = (&entry.client, Some(entry.target.as_str()));
    record(connection, Audit { kind, actor, client, target, import: Some(entry.id), detail }).await
}
