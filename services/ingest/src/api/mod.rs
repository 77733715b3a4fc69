//! The HTTP API.

mod body;
mod control;
mod extract;
mod imports;
mod rejects;
mod targets;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use crate::Ingest;
use crate::refusal::Refusal;

pub fn router(ingest: Ingest) -> Router {
    let v1 = Router::new()
        .route("/imports", post(imports::submit))
        .route("/imports/{id}", get(imports::get))
        .route("/imports/{id}/original", get(imports::original))
        .route("/imports/{id}/rejects", get(rejects::list))
        .route("/imports/{id}/cancel", post(control::cancel))
        .route("/imports/{id}/retry", post(control::retry))
        .route("/imports/{id}/remove", post(control::remove))
        .route("/purge", post(control::purge))
        .route("/targets", get(targets::list))
        .route("/targets/{name}", get(targets::get).put(targets::put).delete(targets::delete))
        .route("/drafts", post(targets::draft))
        .fallback(async || Refusal::new(404, "not_found", "There is no such route. Check the path."))
        .method_not_allowed_fallback(async || {
            Refusal::new(405, "method_not_allowed", "This route does not take that method.")
        })
        .layer(middleware::from_fn_with_state(ingest.clone(), guard));
    Router::new().nest("/v1", v1).with_state(ingest)
}

/// No route is reached without a token.
async fn guard(State(ingest): State<Ingest>, request: Request, next: Next) -> Response {
    let mut request = request.map(|body| body::patient(body, ingest.upload_stall));
    let authorization = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let mut response = match ingest.authenticate(authorization).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}
