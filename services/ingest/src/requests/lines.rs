//! Serving parked requests. Only the first of each client's line is tried, however long the line is.

use std::time::Duration;

use broker::Request;
use ledger::parked::{self, Head};
use lifecycle::{causes, failpoint};
use telemetry::traces;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tracing::field::Empty;
use tracing::{Instrument, info_span};

use super::{Setback, answer, body, submit};
use crate::Ingest;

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
        let pause = match next(ingest).await {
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

async fn next(ingest: &Ingest) -> sqlx::Result<Next> {
    let mut transaction = ingest.ledger.begin().await?;
    let next = match parked::claim(&mut transaction, LEASE).await? {
        Some(head) => Next::Due(head),
        None if parked::is_empty(&mut transaction).await? => Next::NoneParked,
        None => Next::NoneDue,
    };
    transaction.commit().await.map(|()| next)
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
    if let Err(error) = note(&ingest, &head, concluded).await {
        tracing::warn!(error = causes(&error), "a parked request will be tried again");
    }
}

async fn note(ingest: &Ingest, head: &Head, concluded: Result<(), Setback>) -> sqlx::Result<()> {
    let mut transaction = ingest.ledger.begin().await?;
    match concluded {
        Ok(()) => {
            failpoint("request.before_unpark");
            parked::remove(&mut transaction, head).await?;
        }
        Err(setback) => {
            tracing::debug!(client = head.request.client, cause = causes(&setback), "a parked request waits");
            parked::postpone(&mut transaction, head, PAUSE).await?;
        }
    }
    transaction.commit().await
}
