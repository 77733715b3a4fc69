//! An import's changes as server-sent events.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use ledger::Entry;
use model::Code;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::extract::{Query, Segment, readable, unknown_import, visible};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::watchers::Following;

/// How long a client is told to wait before it connects again.
const RETRY: Duration = Duration::from_secs(1);
const EVENT_STREAM: &str = "text/event-stream";

/// Follow an import to its end
#[utoipa::path(
    get,
    path = "/v1/imports/{id}/events",
    operation_id = "follow_import",
    params(
        ("id" = Uuid, Path),
        ("key" = Option<String>, Query, description = "As in the import's `events_url`, in place of a token"),
        ("Last-Event-ID" = Option<String>, Header, description = "The id of the last event received"),
    ),
    responses(
        (status = 200, description = "Events whose data is the import", content_type = "text/event-stream"),
        (status = 204, description = "The final event has been received"),
        (status = 404), (status = 409),
    )
)]
pub async fn follow(
    ingest: Ingest,
    headers: HeaderMap,
    id: Answer<Segment>,
    query: Answer<Query>,
) -> Response {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let received = text("last-event-id").and_then(|id| id.parse::<u64>().ok());
    let has_key = query.as_ref().is_ok_and(|query| query.0.iter().any(|(name, _)| name == "key"));
    let token = text("authorization").filter(|_| !has_key);
    let response = match open(&ingest, token, id, query).await {
        // This status is what stops an EventSource from connecting again.
        Ok(entry) if entry.status.has_ended() && received == Some(entry.revision) => {
            StatusCode::NO_CONTENT.into_response()
        }
        Ok(entry) => {
            let lapse = lapse(ingest.clone(), token.map(str::to_owned));
            let events =
                events(ingest.watchers.follow(entry)).take_until(ingest.shutdown.clone().cancelled_owned());
            let events = events.take_until(lapse);
            Sse::new(events).keep_alive(KeepAlive::new().interval(ingest.keep_alive)).into_response()
        }
        // An EventSource gives up for good at a 503, but tries again after an empty stream.
        Err(refusal) if refusal.is_passing() && text("accept") == Some(EVENT_STREAM) => {
            let again = Event::default().retry(RETRY).comment(refusal.0.code.as_str());
            Sse::new(stream::iter([Ok::<_, axum::Error>(again)])).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    let headers = [
        (header::CACHE_CONTROL.as_str(), "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS.as_str(), "nosniff"),
        // Or nginx would hold events back.
        ("x-accel-buffering", "no"),
    ];
    (headers, response).into_response()
}

/// Returns once the token that opened a stream no longer holds. An outage says nothing of that.
async fn lapse(ingest: Ingest, authorization: Option<String>) {
    let Some(authorization) = authorization else { return std::future::pending().await };
    loop {
        tokio::time::sleep(ingest.keep_alive).await;
        if ingest
            .authenticate_or_ticket(Some(&authorization))
            .await
            .is_err_and(|refusal| refusal.0.status == 401)
        {
            return;
        }
    }
}

/// The import, for its own key or for a token that may see it.
async fn open(
    ingest: &Ingest,
    authorization: Option<&str>,
    id: Answer<Segment>,
    query: Answer<Query>,
) -> Answer<Entry> {
    let mut query = query?;
    let key = query.take("key");
    let caller = match key {
        Some(_) => None,
        None => Some(ingest.authenticate_or_ticket(authorization).await?),
    };
    query.finish()?;
    let Segment(id) = id?;
    let unknown = || match caller {
        Some(_) => unknown_import(&id),
        None => {
            Refusal::new(Code::Unauthorized, "The key opens no such import. Use its events_url as it is.")
        }
    };
    let id = id.parse().map_err(|_| unknown())?;
    let key = key.and_then(|key| key.parse::<Uuid>().ok());
    let may_see = |entry: &Entry| match &caller {
        Some(caller) => caller.sees(entry),
        None => key.is_some_and(|key| key.as_bytes().ct_eq(entry.events_key.as_bytes()).into()),
    };
    readable(visible(ingest, id, may_see).await?.ok_or_else(unknown)?)
}

/// The present state, then the latest whenever it has changed: a slow reader skips states, and holds up nobody.
fn events(mut following: Following) -> impl Stream<Item = Result<Event, axum::Error>> {
    following.mark_changed();
    let changes = stream::unfold(Some(following), async |following: Option<Following>| {
        let mut following = following?;
        following.changed().await.ok()?;
        let entry = following.borrow_and_update().clone();
        let rest = (!entry.status.has_ended()).then_some(following);
        Some((entry, rest))
    });
    changes
        .map(|entry| Event::default().id(entry.revision.to_string()).retry(RETRY).json_data(entry.import()))
}
