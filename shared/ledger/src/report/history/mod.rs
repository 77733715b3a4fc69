//! Pages of imports and of events, newest first.
//!
//! One filter, with the client, picks an index. The rest are tried on its rows a batch at a time, so that a scan
//! which runs out of time knows how far it came.

mod cursor;
mod items;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::ImportId;
use serde_json::json;
use sqlx::{PgConnection, Postgres, QueryBuilder};
use uuid::Uuid;

pub use self::cursor::Cursor;
use self::cursor::Moment;
pub use self::items::Item;

const LARGEST_BATCH: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    Imports,
    Events,
}

#[derive(Debug, Default)]
pub struct Filter {
    pub client: Option<String>,
    pub target: Option<String>,
    /// An import's status, or an event's type.
    pub kind: Option<String>,
    /// For events only.
    pub import: Option<ImportId>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    pub text: Option<String>,
    pub cursor: Option<Cursor>,
}

#[derive(Default)]
pub struct Page {
    pub items: Vec<Item>,
    /// Set only if a row is left that was not returned and not ruled out.
    pub next: Option<Cursor>,
}

impl Listing {
    fn table(self) -> &'static str {
        match self {
            Self::Imports => "longshore.imports",
            Self::Events => "longshore.events",
        }
    }

    fn kind(self) -> &'static str {
        match self {
            Self::Imports => "status",
            Self::Events => "type",
        }
    }

    fn searched(self) -> &'static str {
        match self {
            Self::Imports => "concat_ws(' ', id, client, target, filename, params, error)",
            Self::Events => "concat_ws(' ', import_id, type, actor, client, target, detail)",
        }
    }

    fn read(self, id: Uuid, json: &str) -> Item {
        let (mut fields, unreadable) = match self {
            Self::Imports => items::import(json),
            Self::Events => items::event(json),
        };
        fields.insert("id".to_owned(), json!(id));
        Item { id, fields, unreadable }
    }

    /// The first column of the index to read, as the migration has it, and its value.
    fn index(self, filter: &Filter) -> Option<(String, String)> {
        if let Some(import) = filter.import {
            return Some(("import_id::text".to_owned(), import.to_string()));
        }
        let narrowest = [("target", &filter.target), (self.kind(), &filter.kind)]
            .into_iter()
            .find_map(|(column, value)| Some((column, value.as_ref()?)));
        match (narrowest, &filter.client) {
            (Some((column, value)), Some(client)) => {
                Some((format!("({column} || ' ' || client)"), format!("{value} {client}")))
            }
            (Some((column, value)), None) => Some((column.to_owned(), value.clone())),
            (None, client) => Some(("client".to_owned(), client.clone()?)),
        }
    }

    /// The next `rows` rows of the index: each one's place, and its JSON if it passes the filter.
    fn batch(self, filter: &Filter, after: Cursor, rows: usize) -> QueryBuilder<Postgres> {
        let mut sql = QueryBuilder::new("select created_at, id, case when true");
        for (column, value) in [("target", &filter.target), (self.kind(), &filter.kind)] {
            if let Some(value) = value {
                sql.push(format_args!(" and {column} = ")).push_bind(value);
            }
        }
        if let Some(text) = &filter.text {
            sql.push(format_args!(" and strpos(lower({}), lower(", self.searched()));
            sql.push_bind(text).push(")) > 0");
        }
        sql.push(format_args!(" then to_jsonb(r)::text end from {} r", self.table()));
        sql.push(" where created_at >= ").push_bind(filter.since.map_or(Moment::FIRST, Moment::from));
        sql.push(" and (created_at, id) < (").push_bind(after.time).push(", ").push_bind(after.id).push(")");
        if let Some(client) = &filter.client {
            // Here and not above, so that not even a cursor tells of another client's row.
            sql.push(" and client = any (array[").push_bind(client).push("])");
        }
        match self.index(filter) {
            // With a plain `=`, here or for the client, the planner could read the index of times instead,
            // and pass over any number of rows.
            Some((key, value)) => sql
                .push(format_args!(" and {key} = any (array["))
                .push_bind(value)
                .push(format_args!("]) order by {key} desc,")),
            None => sql.push(" order by"),
        };
        sql.push(" created_at desc, id desc limit ").push_bind(rows as i64);
        sql
    }
}

/// Up to `limit` items. It may give fewer, even none, once it has scanned for `budget`.
pub async fn page(
    connection: &mut PgConnection,
    listing: Listing,
    filter: &Filter,
    limit: usize,
    budget: Duration,
) -> sqlx::Result<Page> {
    let start = Instant::now();
    let in_index_order = "set local enable_sort = off; set local enable_incremental_sort = off";
    sqlx::raw_sql(in_index_order).execute(&mut *connection).await?;
    let mut read_to =
        filter.cursor.unwrap_or(Cursor::TOP).min(filter.until.map_or(Cursor::TOP, Cursor::before));
    let (mut items, mut size) = (Vec::new(), limit + 1);
    loop {
        // One row more than is looked at says whether the end has been reached.
        let mut batch = listing.batch(filter, read_to, size + 1);
        let rows: Vec<(Moment, Uuid, Option<String>)> =
            batch.build_query_as().fetch_all(&mut *connection).await?;
        let is_last = rows.len() <= size;
        for (time, id, json) in rows.into_iter().take(size) {
            if let Some(json) = json {
                if items.len() == limit {
                    return Ok(Page { items, next: Some(read_to) });
                }
                items.push(listing.read(id, &json));
            }
            read_to = Cursor { time, id };
        }
        if is_last || start.elapsed() >= budget {
            return Ok(Page { items, next: (!is_last).then_some(read_to) });
        }
        size = (size * 4).min(LARGEST_BATCH);
    }
}
