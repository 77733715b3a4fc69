//! The imports that bear on what can be done with one.

use axum::Json;
use ledger::{Entry, imports, lanes};
use model::{Import, Notice};
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::extract::{Named, NoQuery};
use crate::accept::repeats;
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;
use crate::ticket;

const MOST_LATER: usize = 20;

#[derive(Serialize, ToSchema)]
pub struct Related {
    /// Those that it must commit after, as far as the caller may see them.
    ahead: Vec<Import>,
    /// Later imports of its records into its target, repairs too, and its removals and undos, but for dry runs and those that
    /// have been undone. The newest twenty, newest first.
    later: Vec<Import>,
    /// What a retry would be refused with now, whatever its options.
    retry_refusal: Option<Notice>,
    /// Likewise a repair.
    repair_refusal: Option<Notice>,
}

/// List the imports that one waits for, and those that followed it
#[utoipa::path(get, path = "/v1/imports/{id}/related", operation_id = "get_related", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 200, description = "The related imports", body = Related),
        (status = 404),
        (status = 409, description = "The import's row cannot be read"),
    )
)]
pub async fn get(ingest: Ingest, caller: Caller, Named(entry): Named, _: NoQuery) -> Answer<Json<Related>> {
    Ok(Json(ingest.ledger.transact(async |db| read(db, &caller, &entry).await).await?))
}

async fn read(connection: &mut PgConnection, caller: &Caller, entry: &Entry) -> sqlx::Result<Related> {
    let heads = if entry.status.has_ended() { Vec::new() } else { lanes::heads(connection, entry).await? };
    let ahead = imports::get_readable(connection, &heads).await?;
    let family = imports::family(connection, entry.kind().task.original(), None).await?;
    let reversals = imports::reversals(connection, entry.id).await?;
    let retry_refusal = repeats::obstacle(connection, &entry.target, &family, entry.repair_of).await?;
    let repair_refusal = repeats::obstacle(connection, &entry.target, &family, Some(entry.id)).await?;
    let retry_refusal = entry.follow_up_obstacle().or(retry_refusal);
    let repair_refusal = entry.repair_obstacle().or(repair_refusal);

    let made = match &caller.ticket {
        Some(ticket) => imports::of_ticket(connection, ticket.id).await?,
        None => Vec::new(),
    };
    let retry_refusal = retry_refusal.or(ticket::obstacle(&made, entry.repair_of.is_some()));
    let repair_refusal = repair_refusal.or(ticket::obstacle(&made, true));

    let is_shown = |other: &&Entry| other.id != entry.id && other.unreadable.is_empty() && caller.sees(other);
    let stands =
        |other: &&Entry| other.kind().is_kept() && other.undone_by.is_none() && other.target == entry.target;
    let mut later: Vec<_> =
        family.iter().chain(&reversals).filter(|other| other.created_at > entry.created_at).collect();
    later.sort_by_key(|other| std::cmp::Reverse(other.created_at));
    Ok(Related {
        ahead: ahead.iter().filter(is_shown).map(Entry::import).collect(),
        later: later
            .into_iter()
            .filter(is_shown)
            .filter(stands)
            .take(MOST_LATER)
            .map(Entry::import)
            .collect(),
        retry_refusal,
        repair_refusal,
    })
}
