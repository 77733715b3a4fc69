//! Tickets. Only their hashes are kept.

use jiff::Timestamp;
use model::Params;
use model::meta::Meta;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

/// What a ticket's imports are asked for with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Terms {
    pub target: String,
    pub params: Params,
    pub options: Vec<(String, String)>,
    pub meta: Meta,
    pub max_bytes: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Ticket {
    pub id: Uuid,
    #[serde(flatten)]
    pub terms: Terms,
    pub expires_at: Timestamp,
}

/// The hashes are its own, and that of its maker's token.
pub async fn create(
    connection: &mut PgConnection,
    [hash, maker]: [&[u8]; 2],
    terms: &Terms,
    seconds: u32,
) -> sqlx::Result<Ticket> {
    let query = sqlx::query_scalar(
        "insert into longshore.tickets as t (id, hash, maker_hash, target, params, options, meta, max_bytes, expires_at)
         select $1, $2, $3, target, params, options, meta, max_bytes, now() + make_interval(secs => $5)
         from jsonb_populate_record(null::longshore.tickets, $4)
         returning to_jsonb(t)",
    );
    let query = query.bind(Uuid::now_v7()).bind(hash).bind(maker).bind(Json(terms)).bind(f64::from(seconds));
    query.fetch_one(connection).await.map(|Json(ticket)| ticket)
}

/// With the hash of its maker's token. None once it has expired.
pub async fn find(connection: &mut PgConnection, hash: &[u8]) -> sqlx::Result<Option<(Ticket, Vec<u8>)>> {
    let query = sqlx::query_as(
        "select to_jsonb(t), maker_hash from longshore.tickets t where hash = $1 and expires_at > now()",
    );
    Ok(query.bind(hash).fetch_optional(connection).await?.map(|(Json(ticket), maker)| (ticket, maker)))
}

/// Deletes some that have expired, with the claims that a crash may have left them. False if there was none.
pub(crate) async fn purge(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar(
        "with gone as (
             delete from longshore.tickets where id = any (array(
                 select id from longshore.tickets where expires_at < now() limit 10000 for update skip locked))
             returning 'ticket:' || id as holder
         ), claims as (delete from longshore.claims where client in (table gone) and expires_at < now())
         select exists (table gone)",
    );
    query.fetch_one(connection).await
}

impl Terms {
    pub fn is_for_dry_runs(&self) -> bool {
        self.options.contains(&("dry_run".into(), "true".into()))
    }
}

impl Ticket {
    /// In place of a client's name, for what it shares with no other ticket. No client's name has a colon.
    pub fn holder(&self) -> String {
        format!("ticket:{}", self.id)
    }
}
