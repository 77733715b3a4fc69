//! Counting every HTTP request, and beginning the trace of one that may make an import.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use telemetry::traces;
use tracing::field::Empty;
use tracing::{Instrument, Span};

/// Only the route's pattern is kept: a path holds ids, and a query may hold an import's events key.
pub async fn request(route: Option<MatchedPath>, request: Request, next: Next) -> Response {
    let (route, method, started) =
        (route.as_ref().map(MatchedPath::as_str), request.method().clone(), Instant::now());
    let span = if method == Method::POST && route.is_some_and(|route| route.starts_with("/v1/imports")) {
        let caller = request.headers().get(traces::HEADER).and_then(|value| value.to_str().ok());
        telemetry::begin!(caller, "request", otel.kind = "server", route, import = Empty, status = Empty)
    } else {
        Span::none()
    };
    let response = next.run(request).instrument(span.clone()).await;
    let status = response.status();
    span.record("status", i64::from(status.as_u16()));
    if status.is_server_error() {
        traces::mark_failed(&span, status.as_str());
    }
    telemetry::metrics::answered(method.as_str(), route, status.as_u16(), started.elapsed());
    response
}
