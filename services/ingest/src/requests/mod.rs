//! Requests over AMQP. One at a time, so that a client's imports are accepted in the order it asked.

mod answer;
mod body;
mod lines;
mod submit;

use broker::{Delivery, Quota, Request};
use ledger::parked::{self, Parked};
use lifecycle::{Backoff, causes, failpoint};
use model::Code;
use telemetry::metrics::{self, Retry};
use tokio::sync::Notify;
use tracing::Instrument;
use tracing::field::Empty;

use self::answer::{Setback, is_passing};
use self::submit::submit;
use crate::caller::{bearer, token_hash};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// A request may be as large as the broker allows, so few are held at once.
const PREFETCH: u16 = 4;
/// A larger source would hold up the queue while it was copied.
const MOST_BYTES_AT_ONCE: u64 = 32 << 20;

pub async fn run(ingest: &Ingest) {
    let parked = Notify::new();
    tokio::join!(
        take_from_queue(ingest, &parked),
        ingest.shutdown.run_until_cancelled(lines::serve(ingest, &parked))
    );
}

async fn take_from_queue(ingest: &Ingest, parked: &Notify) {
    let mut requests = ingest.broker.requests(PREFETCH);
    while let Some(Delivery { message, traceparent, receipt, .. }) =
        ingest.shutdown.run_until_cancelled(requests.next()).await
    {
        let request = match message {
            Ok(request) => request,
            Err(unreadable) => {
                receipt.set_aside(&unreadable.cause).await;
                continue;
            }
        };
        let span =
            telemetry::begin!(traceparent.as_deref(), "request", otel.kind = "consumer", import = Empty);
        let mut backoff = Backoff::default();
        while let Err(setback) = handle(ingest, &request, parked).instrument(span.clone()).await {
            span.in_scope(|| tracing::warn!(error = causes(&setback), "a request must wait"));
            metrics::retry(Retry::Request);
            if ingest.shutdown.run_until_cancelled(backoff.pause()).await.is_none() {
                requests.stop().await;
                return receipt.requeue().await;
            }
        }
        failpoint("request.before_ack");
        receipt.ack().await;
    }
    requests.stop().await;
}

/// Once this succeeds, the broker's copy is no longer needed.
async fn handle(ingest: &Ingest, request: &Request, parked: &Notify) -> Result<(), Setback> {
    let authorization = request.authorization.as_deref();
    let checked = async {
        let both = (ingest.authenticate(authorization).await?, body::check(request, &ingest.broker)?);
        check_encoding(ingest, request).await.map(|()| both)
    };
    let (caller, checked) = match checked.await {
        Ok(both) => both,
        Err(refusal) => return answer::conclude(ingest, request, Err(refusal)).await,
    };
    let has_line = ingest.ledger.transact(async |db| parked::has_line(db, &caller.client).await).await?;
    let message_id = checked.key.clone();
    if !has_line {
        match submit(ingest, &caller, checked, MOST_BYTES_AT_ONCE).await {
            // No client's request gets anywhere without the store, so there is nobody to make way for.
            Err(refusal) if is_passing(&refusal) && !refusal.is(Code::StoreUnavailable) => {}
            outcome => return answer::conclude(ingest, request, outcome).await,
        }
    }
    let waiting = Parked {
        client: caller.client,
        token_hash: token_hash(bearer(authorization).unwrap_or_default()).to_vec(),
        message_id,
        correlation_id: request.correlation_id.clone(),
        reply_to: request.reply_to.clone(),
        traceparent: telemetry::traces::current(),
        body: request.body.clone(),
    };
    let Quota { requests, bytes } = ingest.parked;
    if !ingest.ledger.transact(async |db| parked::park(db, &waiting, requests, bytes).await).await? {
        let detail = format!(
            "The request must wait, and a client may have only {requests} requests, of {bytes} bytes in all, waiting. \
             Send it again once earlier ones are answered, with a source if its records are large."
        );
        return answer::conclude(ingest, request, Err(Refusal::new(Code::TooManyParked, detail))).await;
    }
    failpoint("request.after_park");
    parked.notify_one();
    Ok(())
}

/// The ledger may have to keep these, and its encoding may lack one of their characters.
async fn check_encoding(ingest: &Ingest, request: &Request) -> Answer<()> {
    let ids = [&request.message_id, &request.correlation_id, &request.reply_to];
    let text: String = ids.into_iter().flatten().map(String::as_str).collect();
    if !text.is_ascii() {
        ingest.ledger.transact(async |db| parked::try_text(db, &text).await).await?;
    }
    Ok(())
}
