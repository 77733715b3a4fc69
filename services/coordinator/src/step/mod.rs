//! One look at an import: add up what workers have done, move it as far as it can go, and send the next work.

mod pass;

use std::time::{Duration, Instant};

use broker::Suspicion;
use ledger::{Ledger, imports, owners, transitions};
use lifecycle::{causes, failpoint};
use model::ImportId;
use model::message::{Signal, Work};
use postgres::Fault;
use sqlx::PgConnection;
use tables::Error;
use telemetry::{follow, metrics, traces};
use tracing::{Instrument, Span};

use self::pass::Pass;
use crate::events::Events;
use crate::rescue;
use crate::{Coordinator, duplicates};

const ATTEMPTS: u32 = 3;

pub enum Next {
    Nothing,
    /// Look at this import again shortly: no message will say when its workers, or another process, have let go.
    Soon,
    /// The import that was waiting for this one.
    Wake(ImportId),
}

pub async fn step(
    coordinator: &Coordinator,
    events: &Events,
    import: ImportId,
    suspicion: Suspicion,
) -> Result<Next, Error> {
    let mut settled_in = None;
    let mut pass = loop {
        let ledger = &coordinator.ledger;
        let moving = ledger.transact(async |db| advance(ledger, db, import, suspicion, settled_in).await);
        let Some(pass) = moving.await? else { return Ok(Next::Nothing) };
        let traceparent = pass.entry.traceparent.as_deref();
        if pass.was_open && pass.entry.status.has_ended() {
            telemetry::ended(&pass.entry.import(), traceparent);
        }
        if !pass.needs_duplicates_settled() {
            break pass;
        }
        // Outside the row's lock, as it can take a while.
        let started = Instant::now();
        duplicates::settle(&coordinator.ledger, &pass.entry)
            .instrument(follow!(traceparent, "settle", %import))
            .await?;
        failpoint("coordinator.after_duplicates");
        settled_in = Some(started.elapsed());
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
    let (sent, _, ()) = tokio::join!(
        futures::future::try_join_all(sends).instrument(dispatch),
        coordinator.broker.signal(Signal::Changed(import)),
        events.tell(&coordinator.broker, &pass.entry),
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
    settled_in: Option<Duration>,
) -> sqlx::Result<Option<Pass>> {
    let Some(entry) = imports::lock(connection, import).await? else { return Ok(None) };
    if entry.owner != ledger.owner() {
        // Nobody else is left to carry out a cancel.
        if entry.stop.is_some() {
            owners::end_if_abandoned(connection, &entry).await?;
        }
        return Ok(None);
    }
    traces::label(&Span::current(), entry.traceparent.as_deref());
    let was_open = !entry.status.has_ended();
    let mut pass = Pass { entry, was_open, items: Vec::new(), again: false, next: Next::Nothing };
    if let Some(took) = settled_in {
        pass.apply(transitions::settle_duplicates(connection, import, took).await?);
    }
    pass.advance(ledger, connection).await?;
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
        Fault::Conflict | Fault::RaisedConflict(_) => return Some(Next::Soon),
        Fault::Attempt(notice) | Fault::Import(notice) => notice,
    };
    let asked =
        coordinator.ledger.transact(async |db| transitions::request_stop(db, import, Some(&notice)).await);
    Some(if let Ok(Some(_)) = asked.await { Next::Soon } else { Next::Nothing })
}
