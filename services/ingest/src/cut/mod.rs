//! Cutting accepted imports into chunks. Any ingest may cut any import, and take over from one that has died.

mod attachments;
mod error;
mod look;
mod reading;
mod set;
mod source;
mod window;

use std::sync::Arc;
use std::time::Duration;

use ledger::cutting::{self, AT_ONCE};
use ledger::{Entry, progress, transitions};
use lifecycle::causes;
use model::ImportId;
use records::ReadError;
use telemetry::metrics;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, warn};

use error::CutError;
pub use look::{Look, look, sheets};
pub use reading::fields_digest;
pub use source::{Chunks, blocking, chunks};
use window::Ending;

use crate::state::Ingest;

/// How often to look for imports whose cutter has died, and how long one that met a passing fault rests.
const PAUSE: Duration = Duration::from_secs(1);

pub async fn run(ingest: &Ingest) {
    let (slots, tasks) = (Arc::new(Semaphore::new(AT_ONCE)), TaskTracker::new());
    let claiming = async {
        let mut pause = PAUSE;
        while let Ok(slot) = slots.clone().acquire_owned().await {
            let claim = ingest.ledger.transact(async |db| cutting::claim(db, ingest.ledger.owner).await);
            let Ok(Some(entry)) = claim.await else {
                // A claim passes over an import whose row a coordinator has locked, as one does at first.
                let accepted = tokio::time::timeout(pause, ingest.accepted.notified()).await.is_ok();
                pause = if accepted { Duration::from_millis(2) } else { PAUSE.min(2 * pause) };
                continue;
            };
            let span = telemetry::follow!(entry.traceparent.as_deref(), "cut", import = %entry.id);
            let (ingest, slots) = (ingest.clone(), slots.clone());
            tasks.spawn(
                async move {
                    cut(&ingest, entry, || AT_ONCE - slots.available_permits()).await;
                    drop(slot);
                }
                .instrument(span),
            );
        }
    };
    ingest.shutdown.run_until_cancelled(claiming).await;
    tasks.close();
    tasks.wait().await;
}

async fn cut(ingest: &Ingest, entry: Entry, busy: impl Fn() -> usize) {
    let import = entry.id;
    let cutting = async {
        // Its stand-ins must never be recorded as its options.
        if let Some(damage) = entry.damage() {
            return Err(ReadError::File(damage).into());
        }
        let Some(original) = entry.kind().task.original() else { return Ok(Ending::Done) };
        let warning = attachments::upload(ingest, &entry, original).await?;
        let prepared = match entry.is_set() {
            true => set::prepare(ingest, entry, original, warning).await?,
            false => reading::prepare(ingest, entry, original, warning).await?,
        };
        let Some(prepared) = prepared else { return Ok(Ending::Done) };
        window::send_all(ingest, prepared, busy).await
    };
    let error = tokio::select! {
        outcome = cutting => match outcome {
            Ok(Ending::Done) => return,
            Ok(Ending::Paused) => None,
            Err(error) => Some(error),
        },
        () = hold_lease(ingest, import) => return,
        () = ingest.shutdown.cancelled() => None,
    };
    give_up(ingest, import, error).await;
}

/// Returns once there is no more cutting to do.
async fn hold_lease(ingest: &Ingest, import: ImportId) {
    loop {
        tokio::time::sleep(cutting::LEASE / 3).await;
        let leased = ingest.ledger.transact(async |db| cutting::lease(db, import, cutting::LEASE).await);
        if let Ok(false) = leased.await {
            return;
        }
    }
}

/// Fails the import, or leaves it for the next cutter.
async fn give_up(ingest: &Ingest, import: ImportId, error: Option<CutError>) {
    if let Some(error) = &error {
        warn!(error = causes(error), "cutting failed");
        error.retry().into_iter().for_each(metrics::retry);
    }
    let handing_back = ingest.ledger.transact(async |db| {
        let Some(error) = &error else { return cutting::lease(db, import, Duration::ZERO).await.map(drop) };
        if let Some(notice) = error.failure() {
            return transitions::request_stop(db, import, Some(&notice)).await.map(drop);
        }
        progress::note_waiting(db, import, Some(&error.waiting())).await?;
        cutting::lease(db, import, PAUSE).await.map(drop)
    });
    match handing_back.await {
        Ok(()) => ingest.tell_coordinator(import),
        Err(error) => warn!(error = causes(&error), "could not hand the import back; its lease will run out"),
    }
}
