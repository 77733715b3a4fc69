//! Messages that must reach the broker at least once, written with the change that they tell of.

use model::ImportId;
use model::problem::Problem;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::json::to_text;
use crate::{Entry, imports};

/// About a day's worth.
const MOST_ATTEMPTS: i32 = 340;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Letter {
    Event { routing_key: String, id: String, body: String },
    Reply { to: ReplyTo, is_problem: bool, body: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplyTo {
    pub queue: String,
    pub correlation_id: Option<String>,
}

/// A letter on its way out.
pub struct Taken {
    pub letter: Letter,
    attempts: i32,
}

/// How far the outbox is behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Lag {
    /// Events and replies that the broker has yet to take.
    pub letters: u64,
    /// How long the oldest has been due. A reply that is put off for a full queue is not due.
    pub lag_seconds: f64,
}

impl Letter {
    pub fn event(entry: &Entry) -> sqlx::Result<Self> {
        let event = entry.event();
        Ok(Self::Event { routing_key: event.routing_key(), body: to_text(&event)?, id: event.id })
    }

    fn reply(to: ReplyTo, entry: &Entry) -> sqlx::Result<Self> {
        Ok(Self::Reply { to, is_problem: false, body: to_text(&entry.import())? })
    }

    pub fn problem(to: ReplyTo, problem: &Problem) -> sqlx::Result<Self> {
        Ok(Self::Reply { to, is_problem: true, body: to_text(problem)? })
    }
}

/// Tells subscribers that an import was queued, or has ended. At its end, those who wait for a reply get it.
pub(crate) async fn announce(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<()> {
    crate::events::record_import(connection, entry).await?;
    // An in-process import has no broker, so its letters might never leave.
    if entry.owner.is_none() {
        post(connection, &Letter::event(entry)?).await?;
    }
    if entry.status.has_ended() {
        let query =
            sqlx::query_scalar("delete from longshore.replies where import_id = $1 returning reply_to");
        let owed: Vec<Json<ReplyTo>> = query.bind(entry.id).fetch_all(&mut *connection).await?;
        for Json(to) in owed {
            post(connection, &Letter::reply(to, entry)?).await?;
        }
    }
    Ok(())
}

pub async fn post(connection: &mut PgConnection, letter: &Letter) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.outbox (letter) values ($1)");
    query.bind(Json(letter)).execute(connection).await.map(drop)
}

/// Arranges a reply for the import's end. If it has ended, gives that reply for the caller to send.
pub async fn reply_at_end(
    connection: &mut PgConnection,
    import: ImportId,
    to: &ReplyTo,
) -> sqlx::Result<Option<Letter>> {
    // The lock keeps the import from ending between this look and the commit.
    let entry = imports::lock(connection, import).await?.ok_or(sqlx::Error::RowNotFound)?;
    if entry.status.has_ended() {
        return Letter::reply(to.clone(), &entry).map(Some);
    }
    let query = sqlx::query("insert into longshore.replies (import_id, reply_to) values ($1, $2)");
    query.bind(import).bind(Json(to)).execute(connection).await.map(|_| None)
}

pub async fn lag(connection: &mut PgConnection) -> sqlx::Result<Lag> {
    let sql =
        "select count(*), greatest(extract(epoch from now() - min(due_at)), 0)::float8 from longshore.outbox";
    let (letters, lag_seconds): (i64, f64) = sqlx::query_as(sql).fetch_one(connection).await?;
    Ok(Lag { letters: letters.unsigned_abs(), lag_seconds })
}

/// Takes the oldest letters that are due. They are gone only if the transaction commits.
pub async fn take(connection: &mut PgConnection, most: u32) -> sqlx::Result<Vec<Taken>> {
    let query = sqlx::query_as(
        "with taken as (
             delete from longshore.outbox where id = any (array(
                 select id from longshore.outbox where due_at <= now() order by due_at, id limit $1 for update skip locked
             ))
             returning id, letter, attempts
         )
         select letter, attempts from taken order by id",
    );
    let letters: Vec<(Json<Letter>, i32)> = query.bind(i64::from(most)).fetch_all(connection).await?;
    Ok(letters.into_iter().map(|(Json(letter), attempts)| Taken { letter, attempts }).collect())
}

/// Puts a letter back for later: a second at first, then up to five minutes. False once it is given up.
pub async fn postpone(connection: &mut PgConnection, taken: &Taken) -> sqlx::Result<bool> {
    if taken.attempts >= MOST_ATTEMPTS {
        return Ok(false);
    }
    let query = sqlx::query(
        "insert into longshore.outbox (letter, attempts, due_at)
         values ($1, $2 + 1, now() + make_interval(secs => least(2 ^ $2, 300) * (1 - random() / 4)))",
    );
    query.bind(Json(&taken.letter)).bind(taken.attempts).execute(connection).await.map(|_| true)
}
