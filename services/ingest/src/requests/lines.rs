//! Serving parked requests. Only the first of each client's line is tried, however long the line is.

use std::time::Duration;

use broker::Request;
use ledger::parked::{self, Head};
use lifecycle::{causes, failpoint};
use sqlx::PgConnection;
use telemetry::traces;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tracing::field::Empty;
use tracing::{Instrument, info_span};

use super::submit::submit;
use super::{answer, body};
use crate::state::Ingest;

const LINES_AT_ONCE: usize = 4;
const PAUSE: Duration = Duration::from_millis(500);
/// Outlasting it does no harm: whoever takes the request over finds its key in use.
const LEASE: Duration = Duration::from_secs(10);

enum Next {
    Due(Head),
    NoneDue,
    NoneParked,
}

pub async fn serve(ingest: &Ingest, parked: &Notify) {
    let mut serving = JoinSet::new();
    loop {
        let pause = match ingest.ledger.transact(next).await {
            Ok(Next::Due(head)) => {
                serving.spawn(serve_head(ingest.clone(), head));
                if serving.len() >= LINES_AT_ONCE {
                    serving.join_next().await;
                }
                continue;
            }
            Ok(Next::NoneParked) => ingest.poll,
            Ok(Next::NoneDue) => PAUSE,
            Err(error) => {
                tracing::debug!(error = causes(&error), "could not look for parked requests");
                PAUSE
            }
        };
        tokio::select! {
            Some(_) = serving.join_next() => {}
            () = parked.notified() => {}
            () = tokio::time::sleep(pause) => {}
        }
    }
}

async fn next(connection: &mut PgConnection) -> sqlx::Result<Next> {
    Ok(match parked::claim(connection, LEASE).await? {
        Some(head) => Next::Due(head),
        None if parked::is_empty(connection).await? => Next::NoneParked,
        None => Next::NoneDue,
    })
}

async fn serve_head(ingest: Ingest, mut head: Head) {
    let request = Request {
        authorization: None,
        message_id: Some(head.request.message_id.clone()),
        correlation_id: head.request.correlation_id.clone(),
        reply_to: head.request.reply_to.clone(),
        not_text: None,
        body: std::mem::take(&mut head.request.body),
    };
    let outcome = async {
        let caller = ingest.caller_with(&head.request.token_hash).await?;
        submit(&ingest, &caller, body::check(&request, &ingest.broker)?, u64::MAX).await
    };
    // It may be tried twice a second for hours, so it adds no span of its own to its trace.
    let (span, traceparent) =
        (info_span!("parked", trace_id = Empty, import = Empty), head.request.traceparent.as_deref());
    traces::label(&span, traceparent);
    let outcome = traces::within(traceparent, outcome).instrument(span.clone()).await;
    let concluded = answer::conclude(&ingest, &request, outcome).instrument(span).await;
    let noting = ingest.ledger.transact(async |db| match concluded {
        Ok(()) => {
            failpoint("request.before_unpark");
            parked::remove(db, &head).await
        }
        Err(setback) => {
            tracing::debug!(client = head.request.client, cause = causes(&setback), "a parked request waits");
            parked::postpone(db, &head, PAUSE).await
        }
    });
    if let Err(error) = noting.await {
        tracing::warn!(error = causes(&error), "a parked request will be tried again");
    }
}
