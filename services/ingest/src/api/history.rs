//! Listing imports and events.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use axum::Json;
use jiff::Timestamp;
use ledger::events::AuditKind;
use ledger::history::{self, Filter, Item, Listing};
use model::Status;
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

use super::extract::Query;
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;
use crate::waits;

const DEFAULT_LIMIT: i128 = 20;
const LARGEST_LIMIT: i128 = 200;
const MOST_ROWS_LOGGED: usize = 10_000;

#[derive(Default, Serialize, ToSchema)]
pub struct Page {
    /// Newest first. An item with `unreadable` lacks the fields that come of the columns named there.
    #[schema(value_type = Vec<Object>)]
    items: Vec<Map<String, Value>>,
    next_cursor: Option<String>,
    /// A search that ran out of time may have more even after an empty page.
    has_more: bool,
}

/// A time with its offset, or the start of a day in UTC.
struct Time(Timestamp);

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().or_else(|_| format!("{text}T00:00:00Z").parse()).map(Self)
    }
}

/// List imports, newest first
///
/// The query also takes `meta.NAME`, for those that have this value under that label.
#[utoipa::path(
    get,
    path = "/v1/imports",
    operation_id = "list_imports",
    params(Filter, ("status" = Option<Status>, Query)),
    responses((status = 200, description = "A page of imports", body = Page))
)]
pub async fn imports(ingest: Ingest, caller: Caller, mut query: Query) -> Answer<Json<Page>> {
    let known = "queued, staging, committing, finishing, completed, failed or cancelled";
    let kind = query.parse::<Status>("status", known)?.map(|status| status.to_string());
    let meta = query.0.extract_if(.., |(name, _)| name.starts_with("meta."));
    let meta = meta.map(|(name, value)| (name["meta.".len()..].to_owned(), value)).collect();
    let mut page =
        list(&ingest, &caller, Listing::IMPORTS, Filter { meta, ..filter(query, kind, None)? }).await?;
    explain_waits(&ingest, &mut page.items).await?;
    Ok(page)
}

/// So that an open import says the same in a listing as by itself.
async fn explain_waits(ingest: &Ingest, items: &mut [Map<String, Value>]) -> sqlx::Result<()> {
    let id_of = |item: &Map<String, Value>| item.get("id")?.as_str()?.parse::<Uuid>().ok();
    let open: Vec<_> =
        items.iter().filter(|item| item.get("finished_at") == Some(&Value::Null)).filter_map(id_of).collect();
    if open.is_empty() {
        return Ok(());
    }
    let reading = ingest.ledger.transact(async |db| {
        let mut entries = ledger::imports::get_readable(db, &open).await?;
        waits::explain(db, &mut entries).await.map(|()| entries)
    });
    for entry in reading.await? {
        let item = items.iter_mut().find(|item| id_of(item) == Some(entry.id));
        item.into_iter().for_each(|item| _ = item.insert("waiting".to_owned(), json!(entry.wait())));
    }
    Ok(())
}

/// List the audit log's events, newest first
#[utoipa::path(
    get,
    path = "/v1/events",
    operation_id = "list_events",
    params(
        Filter,
        ("type" = Option<String>, Query, description = "Such as `longshore.import.failed`, or just `failed`"),
        ("import" = Option<Uuid>, Query),
    ),
    responses((status = 200, description = "A page of events", body = Page))
)]
pub async fn events(ingest: Ingest, caller: Caller, mut query: Query) -> Answer<Json<Page>> {
    let kind = query.take("type").as_deref().map(AuditKind::in_full);
    let import = query.parse("import", "an import's id")?;
    list(&ingest, &caller, Listing::EVENTS, filter(query, kind, import)?).await
}

/// Reads the rest of the query, which both listings take.
fn filter(mut query: Query, kind: Option<String>, import: Option<Uuid>) -> Answer<Filter> {
    let time = "a date, or a time such as 2026-01-05T09:00:00Z";
    let limit = query.parse("limit", "a whole number")?.unwrap_or(DEFAULT_LIMIT);
    let filter = Filter {
        limit: limit.clamp(1, LARGEST_LIMIT) as usize,
        cursor: query.parse("cursor", "the next_cursor of the page before")?,
        target: query.take("target"),
        client: query.take("client"),
        since: query.parse("since", time)?.map(|Time(time)| time),
        until: query.parse("until", time)?.map(|Time(time)| time),
        text: query.take("q"),
        kind,
        import,
        meta: Default::default(),
    };
    query.finish().map(|()| filter)
}

async fn list(ingest: &Ingest, caller: &Caller, listing: Listing, mut filter: Filter) -> Answer<Json<Page>> {
    filter.client = match filter.client {
        any if caller.is_admin() => any,
        Some(other) if other != caller.client => return Ok(Json(Page::default())),
        _ => Some(caller.client.clone()),
    };
    let budget = ingest.search_budget;
    let page = ingest.ledger.transact(async |db| history::page(db, listing, &filter, budget).await).await?;
    Ok(Json(Page {
        items: page.items.into_iter().map(marked).collect(),
        next_cursor: page.next.map(|cursor| cursor.to_string()),
        has_more: page.next.is_some(),
    }))
}

fn marked(mut item: Item) -> Map<String, Value> {
    static LOGGED: Mutex<BTreeSet<Uuid>> = Mutex::new(BTreeSet::new());
    if !item.unreadable.is_empty() {
        let mut logged = LOGGED.lock().unwrap_or_else(PoisonError::into_inner);
        if logged.len() < MOST_ROWS_LOGGED && logged.insert(item.id) {
            let columns = item.unreadable.join(", ");
            tracing::warn!(id = %item.id, columns, "a listed row is damaged, or from a newer version");
        }
        item.fields.insert("unreadable".to_owned(), item.unreadable.into());
    }
    item.fields
}
