//! Messages that must reach the broker at least once, written with the change that they tell of.

use model::ImportId;
use model::outbox::{OutboxMessage, ReplyTo};
use model::problem::Problem;
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::json::{from_text, readable, to_text};
use crate::webhooks::deliveries;
use crate::{Entry, Owner, files, imports};

/// For a reply: about a day's worth.
const MOST_ATTEMPTS: i32 = 340;

/// A message on its way out.
pub struct Taken {
    pub message: OutboxMessage,
    /// How often it has been put off.
    pub attempts: i32,
    late_seconds: f64,
}

/// How far the outbox is behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Lag {
    /// Events and replies that the broker has yet to take.
    #[serde(rename = "letters")]
    pub messages: u64,
    /// How late the oldest is. An event that is put off for a full queue stays late; a reply does not.
    pub lag_seconds: f64,
}

pub fn event(entry: &Entry) -> sqlx::Result<OutboxMessage> {
    let event = entry.event();
    Ok(OutboxMessage::Event { routing_key: event.routing_key(), body: to_text(&event)?, id: event.id })
}

fn reply(to: ReplyTo, entry: &Entry) -> sqlx::Result<OutboxMessage> {
    Ok(OutboxMessage::Reply { to, is_problem: false, body: to_text(&entry.import())? })
}

pub fn problem(to: ReplyTo, problem: &Problem) -> sqlx::Result<OutboxMessage> {
    Ok(OutboxMessage::Reply { to, is_problem: true, body: to_text(problem)? })
}

/// Tells subscribers that an import was queued, or has ended. At its end, those who wait for a reply get it.
pub(crate) async fn announce(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<()> {
    crate::events::record_import(connection, entry).await?;
    // An in-process import has no broker, so its messages might never leave.
    if entry.owner == Owner::Servers {
        post(connection, &event(entry)?).await?;
    }
    if entry.status.has_ended() {
        deliveries::post(connection, &entry.event()).await?;
        let query =
            sqlx::query_scalar("delete from longshore.replies where import_id = $1 returning reply_to::text");
        for to in readable(query.bind(entry.id).fetch_all(&mut *connection).await?) {
            post(connection, &reply(to, entry)?).await?;
        }
    }
    Ok(())
}

pub async fn post(connection: &mut PgConnection, message: &OutboxMessage) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.outbox (letter) values ($1)");
    query.bind(Json(message)).execute(connection).await.map(drop)
}

/// Arranges a reply for the import's end. If it has ended, gives that reply for the caller to send.
pub async fn reply_at_end(
    connection: &mut PgConnection,
    import: ImportId,
    to: &ReplyTo,
) -> sqlx::Result<Option<OutboxMessage>> {
    // The lock keeps the import from ending between this look and the commit.
    let mut entry = imports::lock(connection, import).await?.ok_or(sqlx::Error::RowNotFound)?;
    if entry.status.has_ended() {
        files::attach(connection, &mut entry).await?;
        return reply(to.clone(), &entry).map(Some);
    }
    let query = sqlx::query("insert into longshore.replies (import_id, reply_to) values ($1, $2)");
    query.bind(import).bind(Json(to)).execute(connection).await.map(|_| None)
}

pub async fn lag(connection: &mut PgConnection) -> sqlx::Result<Lag> {
    let sql =
        "select count(*), greatest(extract(epoch from now() - min(least(due_at, late_since))), 0)::float8
               from longshore.outbox";
    let (messages, lag_seconds): (i64, f64) = sqlx::query_as(sql).fetch_one(connection).await?;
    Ok(Lag { messages: messages.unsigned_abs(), lag_seconds })
}

/// Takes the oldest messages that are due. They are gone only if the transaction commits.
pub async fn take(connection: &mut PgConnection, most: u32) -> sqlx::Result<Vec<Taken>> {
    let query = sqlx::query_as(
        "with taken as (
             delete from longshore.outbox where id = any (array(
                 select id from longshore.outbox where due_at <= now() order by due_at, id limit $1 for update skip locked
             ))
             returning id, letter, attempts, least(due_at, late_since) as since
         )
         select letter::text, attempts, extract(epoch from now() - since)::float8 from taken order by id",
    );
    let rows: Vec<(String, i32, f64)> = query.bind(i64::from(most)).fetch_all(&mut *connection).await?;
    let mut messages = Vec::new();
    for (text, attempts, late_seconds) in rows {
        match from_text(&text) {
            Ok(message) => messages.push(Taken { message, attempts, late_seconds }),
            Err(_) => {
                tracing::warn!("a row of longshore.outbox cannot be read; it is put off for an hour");
                let sql = "insert into longshore.outbox (letter, due_at) values ($1::jsonb, now() + interval '1 hour')";
                sqlx::query(sql).bind(text).execute(&mut *connection).await?;
            }
        }
    }
    Ok(messages)
}

/// Puts a message back for later: a second at first, then up to five minutes. False once it is given up, which an
/// event never is.
pub async fn postpone(connection: &mut PgConnection, taken: &Taken) -> sqlx::Result<bool> {
    let is_event = matches!(taken.message, OutboxMessage::Event { .. });
    if !is_event && taken.attempts >= MOST_ATTEMPTS {
        return Ok(false);
    }
    let query = sqlx::query(
        "insert into longshore.outbox (letter, attempts, due_at, late_since)
         values ($1, $2 + 1, now() + make_interval(secs => least(2 ^ least($2, 9), 300) * (1 - random() / 4)),
                 now() - make_interval(secs => $3))",
    );
    let query =
        query.bind(Json(&taken.message)).bind(taken.attempts).bind(is_event.then_some(taken.late_seconds));
    query.execute(connection).await.map(|_| true)
}
