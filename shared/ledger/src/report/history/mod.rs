//! Pages of imports and of events, newest first.
//!
//! One filter, with the client, picks an index. The rest are tried on its rows a batch at a time, so that a scan
//! which runs out of time knows how far it came.

mod cursor;
mod items;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::meta::Meta;
use serde_json::json;
use sqlx::{PgConnection, Postgres, QueryBuilder};
use utoipa::IntoParams;
use uuid::Uuid;

pub use self::cursor::Cursor;
use self::cursor::Moment;
pub use self::items::Item;
use crate::state::salvage::Fields;

const LARGEST_BATCH: usize = 2_000;

#[derive(Clone, Copy)]
pub struct Listing {
    table: &'static str,
    /// The column for [`Filter::kind`].
    kind: &'static str,
    /// What text is looked for in: values as they are shown, and not as JSON spells them.
    searched: &'static str,
    read: fn(&str) -> (Fields, Vec<String>),
}

/// As a query string gives it, for either listing.
#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Clamped to 1..200; 20 by default
    #[param(value_type = Option<i128>)]
    pub limit: usize,
    /// The `next_cursor` of the page before
    #[param(value_type = Option<String>)]
    pub cursor: Option<Cursor>,
    pub target: Option<String>,
    pub client: Option<String>,
    /// Made at this time or later
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Made before this time
    #[param(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
    /// Text to look for, in any case
    #[param(rename = "q")]
    pub text: Option<String>,
    /// An import's status, or an event's type.
    #[param(ignore)]
    pub kind: Option<String>,
    /// For events only.
    #[param(ignore)]
    pub import: Option<Uuid>,
    /// For imports only.
    #[param(ignore)]
    pub meta: Meta,
}

pub struct Page {
    pub items: Vec<Item>,
    /// Set only if a row is left that was not returned and not ruled out.
    pub next: Option<Cursor>,
}

impl Listing {
    pub const IMPORTS: Self = Self {
        table: "longshore.imports",
        kind: "status",
        searched: "id, client, target, filename, params, error ->> 'message', error ->> 'code',
                   (select string_agg(v #>> '{}', ' ') from jsonb_path_query(params, '$.*') v)",
        read: items::import,
    };
    pub const EVENTS: Self = Self {
        table: "longshore.events",
        kind: "type",
        searched: r#"import_id, type, actor, client, target, detail -> 'params',
                     (select string_agg(v #>> '{}', ' ')
                      from jsonb_path_query(detail, 'strict $.** ? (@.type() == "string" || @.type() == "number")') v)"#,
        read: items::event,
    };

    fn item(self, id: Uuid, json: &str) -> Item {
        let (mut fields, unreadable) = (self.read)(json);
        fields.insert("id".to_owned(), json!(id));
        Item { id, fields, unreadable }
    }

    /// The first column of the index to read, as the migration has it, and its value.
    fn index(self, filter: &Filter) -> Option<(String, String)> {
        if let Some(import) = filter.import {
            return Some(("import_id::text".to_owned(), import.to_string()));
        }
        let narrowest = [("target", &filter.target), (self.kind, &filter.kind)]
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
        for (column, value) in [("target", &filter.target), (self.kind, &filter.kind)] {
            if let Some(value) = value {
                sql.push(format_args!(" and {column} = ")).push_bind(value);
            }
        }
        if !filter.meta.is_empty() {
            sql.push(" and request -> 'meta' @> ").push_bind(sqlx::types::Json(&filter.meta));
        }
        if let Some(text) = &filter.text {
            sql.push(format_args!(
                " and strpos(lower(replace(concat_ws(' ', {}), chr(10), ' ')), lower(",
                self.searched
            ));
            sql.push_bind(text.replace('\n', " ")).push(")) > 0");
        }
        sql.push(format_args!(" then to_jsonb(r)::text end from {} r", self.table));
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

/// Up to the filter's limit. It may give fewer, even none, once it has scanned for `budget`.
pub async fn page(
    connection: &mut PgConnection,
    listing: Listing,
    filter: &Filter,
    budget: Duration,
) -> sqlx::Result<Page> {
    let start = Instant::now();
    let in_index_order = "set local enable_sort = off; set local enable_incremental_sort = off";
    sqlx::raw_sql(in_index_order).execute(&mut *connection).await?;
    let mut read_to =
        filter.cursor.unwrap_or(Cursor::TOP).min(filter.until.map_or(Cursor::TOP, Cursor::before));
    let (mut items, mut size) = (Vec::new(), filter.limit + 1);
    loop {
        // One row more than is looked at says whether the end has been reached.
        let mut batch = listing.batch(filter, read_to, size + 1);
        let rows: Vec<(Moment, Uuid, Option<String>)> =
            batch.build_query_as().fetch_all(&mut *connection).await?;
        let is_last = rows.len() <= size;
        for (time, id, json) in rows.into_iter().take(size) {
            if let Some(json) = json {
                if items.len() == filter.limit {
                    return Ok(Page { items, next: Some(read_to) });
                }
                items.push(listing.item(id, &json));
            }
            read_to = Cursor { time, id };
        }
        if is_last || start.elapsed() >= budget {
            return Ok(Page { items, next: (!is_last).then_some(read_to) });
        }
        size = (size * 4).min(LARGEST_BATCH);
    }
}
