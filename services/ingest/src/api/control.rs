//! Cancelling, retrying, removing and purging.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use ledger::imports::NewImport;
use ledger::purge::{PurgeError, Receipt};
use ledger::{Entry, Request, imports, transitions};
use model::Status;
use model::key::Matching;
use model::options::Options;
use model::plan::Fill;

use super::extract::Named;
use super::imports::accepted;
use crate::Ingest;
use crate::intake::{self, Ask};
use crate::refusal::{Answer, Refusal};

pub async fn cancel(State(ingest): State<Ingest>, Named(entry): Named) -> Answer<Response> {
    let mut transaction = ingest.ledger.begin().await?;
    let entry = match transitions::request_stop(&mut transaction, entry.id, None).await? {
        Some(entry) => entry,
        None => imports::get(&mut transaction, entry.id).await?.unwrap_or(entry),
    };
    transaction.commit().await?;
    if entry.status.has_ended() {
        return Err(Refusal::new(
            409,
            "already_ended",
            format!("The import has already ended, as {}.", entry.status),
        ));
    }
    if entry.sealed {
        return Err(Refusal::new(
            409,
            "already_committed",
            "The import's commit has gone through, and it is about to complete.",
        ));
    }
    lifecycle::failpoint("ingest.after_cancel");
    ingest.tell_coordinator(entry.id);
    Ok(accepted(&entry))
}

pub async fn retry(State(ingest): State<Ingest>, Named(entry): Named) -> Answer<Response> {
    ensure_ended(&entry)?;
    let mut transaction = ingest.ledger.begin().await?;
    let (plan, _) = imports::plan(&mut transaction, entry.id).await?;
    if plan.root().matching == Matching::Append
        && entry.tally.counts.inserted > 0
        && !entry.options.is_dry_run()
    {
        let message = "The import appended rows, and with no key a retry would add them again. Import only the records that are missing.";
        return Err(Refusal::new(409, "append_not_repeatable", message));
    }
    let mut new = intake::prepare(&mut transaction, same_ask(&entry, entry.request.clone())).await?;
    transaction.commit().await?;
    (new.original, new.retry_of) = (entry.original, Some(entry.id));
    if let Some(removed) = entry.removal_of {
        into_removal(&mut new, removed)?;
    }
    Ok(accepted(&ingest.admit(&new).await?))
}

pub async fn remove(State(ingest): State<Ingest>, Named(entry): Named) -> Answer<Response> {
    ensure_ended(&entry)?;
    if entry.removal_of.is_some() || entry.options.is_dry_run() && entry.status == Status::Completed {
        return Err(Refusal::new(
            409,
            "not_removable",
            "A removal or a dry run inserts no rows, so there are none to remove.",
        ));
    }
    let mut transaction = ingest.ledger.begin().await?;
    let request = Request { table: entry.request.table.clone(), options: Vec::new() };
    let mut new = intake::prepare(&mut transaction, same_ask(&entry, request)).await?;
    transaction.commit().await?;
    into_removal(&mut new, entry.id)?;
    Ok(accepted(&ingest.admit(&new).await?))
}

fn ensure_ended(entry: &Entry) -> Answer<()> {
    let running =
        || Refusal::new(409, "still_running", "The import has not ended. Wait for it, or cancel it first.");
    entry.status.has_ended().then_some(()).ok_or_else(running)
}

fn same_ask(entry: &Entry, request: Request) -> Ask {
    Ask {
        client: entry.client.clone(),
        target: request.table.is_none().then(|| entry.target.clone()),
        request,
        params: entry.params.clone(),
        filename: entry.filename.clone(),
    }
}

fn into_removal(new: &mut NewImport, removed: model::ImportId) -> Answer<()> {
    if !new.plan.root().fills.contains(&Fill::ImportId) {
        let message = "The target has no column with import_id = true, so nothing says which rows this import inserted.";
        return Err(Refusal::new(409, "not_removable", message));
    }
    (new.removal_of, new.once_key, new.options) = (Some(removed), None, Options::default());
    Ok(())
}

pub async fn purge(State(ingest): State<Ingest>) -> Answer<Json<Receipt>> {
    let receipt = ledger::purge::purge(&ingest.ledger, &ingest.store, ingest.retention).await;
    receipt.map(Json).map_err(|error| match error {
        PurgeError::Database(error) => error.into(),
        PurgeError::Store(error) => error.into(),
    })
}
