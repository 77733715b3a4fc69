//! The audit log: what became of imports, and who changed what.

use model::{ImportId, Status};
use serde_json::{Value, json};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Entry;

/// An import's own events have the types that they have on the broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
pub enum AuditKind {
    #[strum(serialize = "longshore.import.queued")]
    ImportQueued,
    #[strum(serialize = "longshore.import.completed")]
    ImportCompleted,
    #[strum(serialize = "longshore.import.failed")]
    ImportFailed,
    #[strum(serialize = "longshore.import.cancelled")]
    ImportCancelled,
    #[strum(serialize = "longshore.import.cancel_requested")]
    CancelRequested,
    #[strum(serialize = "longshore.import.paused")]
    Paused,
    #[strum(serialize = "longshore.import.resumed")]
    Resumed,
    #[strum(serialize = "longshore.import.retry_requested")]
    RetryRequested,
    #[strum(serialize = "longshore.import.remove_requested")]
    RemoveRequested,
    #[strum(serialize = "longshore.import.undo_requested")]
    UndoRequested,
    #[strum(serialize = "longshore.import.journal_erased")]
    JournalErased,
    #[strum(serialize = "longshore.target.stored")]
    TargetStored,
    #[strum(serialize = "longshore.target.deleted")]
    TargetDeleted,
    #[strum(serialize = "longshore.token.created")]
    TokenCreated,
    #[strum(serialize = "longshore.token.revoked")]
    TokenRevoked,
    #[strum(serialize = "longshore.ticket.created")]
    TicketCreated,
    #[strum(serialize = "longshore.webhook.stored")]
    WebhookStored,
    #[strum(serialize = "longshore.webhook.deleted")]
    WebhookDeleted,
    #[strum(serialize = "longshore.webhook.secret_rotated")]
    SecretRotated,
    #[strum(serialize = "longshore.webhook.resend_requested")]
    ResendRequested,
    #[strum(serialize = "longshore.purged")]
    Purged,
}

impl AuditKind {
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
    .bind(audit.kind.as_ref())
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
    let mut detail = if import.status.has_ended() {
        json!({"kind": import.kind, "filename": import.filename, "counts": import.counts, "error": import.error})
    } else {
        json!({"kind": import.kind, "filename": import.filename, "params": import.params,
               "retry_of": import.retry_of, "removal_of": import.removal_of, "undo_of": import.undo_of})
    };
    // Who asked for a retry, a removal, an undo or a cancel is in an event of its own.
    let is_submitted =
        kind == AuditKind::ImportQueued && import.retry_of.or(import.removal_of).or(import.undo_of).is_none();
    let actor = if is_submitted { entry.client.as_str() } else { "" };
    detail["meta"] = json!(import.meta);
    let (client, target) = (&entry.client, Some(entry.target.as_str()));
    record(connection, Audit { kind, actor, client, target, import: Some(entry.id), detail }).await
}
