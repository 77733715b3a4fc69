//! Messages that must reach the broker at least once, written with the change that they tell of.

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::Entry;
use crate::imports::to_text;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Letter {
    Event { routing_key: String, id: String, body: String },
}

impl Letter {
    pub fn event(entry: &Entry) -> sqlx::Result<Self> {
        let event = entry.event();
        Ok(Self::Event { routing_key: event.routing_key(), body: to_text(&event)?, id: event.id })
    }
}

/// Tells subscribers that an import was queued, or has ended.
pub(crate) async fn announce(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.outbox (letter) values ($1)");
    query.bind(Json(Letter::event(entry)?)).execute(connection).await.map(drop)
}

/// Takes the oldest letters. They are gone only if the transaction commits.
pub async fn take(connection: &mut PgConnection, most: u32) -> sqlx::Result<Vec<Letter>> {
    let query = sqlx::query_scalar(
        "with taken as (
             delete from longshore.outbox
             where id = any (array(select id from longshore.outbox order by id limit $1 for update skip locked))
             returning id, letter
         )
         select letter from taken order by id",
    );
    let letters: Vec<Json<Letter>> = query.bind(i64::from(most)).fetch_all(connection).await?;
    Ok(letters.into_iter().map(|Json(letter)| letter).collect())
}
