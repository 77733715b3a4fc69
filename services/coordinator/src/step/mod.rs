//! One look at an import: add up what workers have done, move it as far as it can go, and send the next work.
//!
//! `decide` says what it needs, and `act` carries that out.

mod act;
mod buckets;
mod decide;
mod duplicates;
mod occurrences;
mod pace;
mod rescue;
mod schedule;

use std::time::{Duration, Instant};

use broker::Suspicion;
use ledger::{Ledger, holds, imports, owners, transitions};
use lifecycle::{causes, failpoint};
use model::ImportId;
use model::import::{WaitReason, Waiting};
use model::message::Work;
use postgres::Fault;
use sqlx::PgConnection;
use telemetry::{follow, metrics, traces};
use tracing::{Instrument, Span};

pub use self::act::Next;
use self::act::Pass;
use self::duplicates::Search;
use crate::Coordinator;
use crate::error::Error;
use crate::events::Events;

const ATTEMPTS: u32 = 3;

pub async fn step(
    coordinator: &Coordinator,
    events: &Events,
    import: ImportId,
    suspicion: Suspicion,
) -> Result<Next, Error> {
    let mut duplicates_took = None;
    let mut pass = loop {
        let ledger = &coordinator.ledger;
        let brake = coordinator.brakes.read(ledger).await?;
        let moving = ledger.transact(async |db| {
            advance(ledger, db, import, suspicion, brake.as_ref(), duplicates_took).await
        });
        let Some(pass) = moving.await? else { return Ok(Next::Nothing) };
        let traceparent = pass.entry.traceparent.as_deref();
        if pass.was_open && pass.entry.status.has_ended() {
            telemetry::ended(&pass.entry.import(), traceparent);
        }
        if !pass.needs_duplicates {
            break pass;
        }
        let started = Instant::now();
        match duplicates::find(ledger, &pass.entry)
            .instrument(follow!(traceparent, "settle", %import))
            .await?
        {
            Search::Done => {}
            Search::BatchesLost => {
                ledger.transact(async |db| holds::begin_restaging(db, import).await).await?;
                break pass;
            }
        }
        failpoint("coordinator.after_duplicates");
        duplicates_took = Some(started.elapsed());
    };
    if pass.again && !rescue::confirm_loss(coordinator, import, suspicion).await? {
        pass.items.clear();
    }
    let mut dispatch = Span::none();
    if !pass.items.is_empty() {
        failpoint("coordinator.before_send");
        dispatch = follow!(pass.entry.traceparent.as_deref(), "dispatch", %import, again = pass.again);
    }
    if pass.entry.status.has_ended() {
        failpoint("coordinator.after_end");
    }
    let (broker, again) = (&coordinator.broker, pass.again);
    let sends = pass.items.iter().map(|&item| async move {
        let work = Work::Commit(import, item);
        if again { broker.resend(&work).await } else { broker.send(&work).await }
    });
    let (sent, ()) = tokio::join!(
        futures::future::try_join_all(sends).instrument(dispatch),
        events.tell(broker, &pass.entry, pass.is_routine()),
    );
    if let Err(error) = sent {
        tracing::warn!(
            error = causes(&error),
            "could not send work; it is sent again when the broker returns"
        );
    }
    Ok(pass.next)
}

/// The part of a step that holds the import's row. None if the import is not this process's to move.
async fn advance(
    ledger: &Ledger,
    connection: &mut PgConnection,
    import: ImportId,
    suspicion: Suspicion,
    brake: Option<&Waiting>,
    duplicates_took: Option<Duration>,
) -> sqlx::Result<Option<Pass>> {
    let Some(mut entry) = imports::lock(connection, import).await? else { return Ok(None) };
    if entry.owner != ledger.owner {
        // Nobody else is left to carry out a cancel.
        if entry.stop.is_some() {
            owners::end_if_abandoned(connection, &entry).await?;
        }
        return Ok(None);
    }
    if decide::needs_newer_release(&entry) {
        if suspicion > Suspicion::Quiet && entry.waiting.is_none() {
            let message =
                "A newer release of Longshore accepted this import. Run that release, or cancel it.";
            rescue::note(connection, &mut entry, Some(Waiting::new(WaitReason::NoCoordinator, message)))
                .await?;
        }
        return Ok(None);
    }
    traces::label(&Span::current(), entry.traceparent.as_deref());
    let mut pass = Pass::new(entry);
    if let Some(took) = duplicates_took {
        pass.apply(transitions::note_duplicates_found(connection, import, took).await?);
    }
    pass.run(ledger, connection, brake).await?;
    if pass.items.is_empty() && suspicion > Suspicion::None {
        pass.items = rescue::look(connection, &mut pass.entry, suspicion).await?;
        pass.again = !pass.items.is_empty();
    } else if suspicion == Suspicion::Lost {
        pass.items = rescue::outstanding(connection, &pass.entry).await?;
        pass.again = true;
    }
    failpoint("coordinator.before_commit");
    Ok(Some(pass))
}

/// After a step has failed: what to do next, or `None` to try it again.
pub async fn recover(
    coordinator: &Coordinator,
    import: ImportId,
    error: &Error,
    attempts: &mut u32,
) -> Option<Next> {
    let fault = error.fault();
    *attempts += u32::from(matches!(fault, Fault::Attempt(_)));
    if *attempts < ATTEMPTS {
        fault.retry().into_iter().for_each(metrics::retry);
    }
    let notice = match fault {
        Fault::Outage => return None,
        Fault::Attempt(_) if *attempts < ATTEMPTS => return None,
        // Someone else has the import's row. Others should not wait behind it.
        Fault::Conflict | Fault::RaisedConflict(_) => return Some(Next::SOON),
        Fault::Attempt(notice) | Fault::Import(notice) => notice,
    };
    let asked =
        coordinator.ledger.transact(async |db| transitions::request_stop(db, import, Some(&notice)).await);
    Some(if let Ok(Some(_)) = asked.await { Next::SOON } else { Next::Nothing })
}
