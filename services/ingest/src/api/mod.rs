//! The HTTP API.

mod cancel;
mod causes;
mod changes;
mod drafts;
mod erase;
mod extract;
mod follow_up;
mod history;
mod imports;
mod me;
mod openapi;
mod pause;
mod preview;
mod purge;
mod rejects;
mod related;
mod results;
mod stream;
mod system;
mod targets;
mod template;
mod tickets;
mod tokens;
mod uploads;
mod webhooks;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::header;
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use axum::routing::any;
use model::Code;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::refusal::Refusal;
use crate::state::Ingest;
use crate::{body, cors, ticket};

pub fn router(ingest: Ingest) -> Router {
    let no_method = async || Refusal::new(Code::MethodNotAllowed, "This route does not take that method.");
    let no_route = async || Refusal::new(Code::NotFound, "There is no such route. Check the path.");
    let (guarded, mut description) = OpenApiRouter::new()
        .routes(routes!(imports::submit, history::imports))
        .routes(routes!(imports::get))
        .routes(routes!(imports::original))
        .routes(routes!(related::get))
        .routes(routes!(rejects::list))
        .routes(routes!(causes::list))
        .routes(routes!(results::list))
        .routes(routes!(changes::list))
        .routes(routes!(changes::summary::get))
        .routes(routes!(cancel::cancel))
        .routes(routes!(pause::pause))
        .routes(routes!(pause::resume))
        .routes(routes!(follow_up::retry))
        .routes(routes!(follow_up::remove))
        .routes(routes!(follow_up::undo))
        .routes(routes!(erase::erase))
        .routes(routes!(uploads::create))
        .routes(routes!(uploads::delete))
        .routes(routes!(preview::get))
        .routes(routes!(history::events))
        .routes(routes!(targets::list))
        .routes(routes!(targets::get, targets::put, targets::delete))
        .routes(routes!(template::get))
        .routes(routes!(drafts::draft))
        .routes(routes!(tokens::list, tokens::create))
        .routes(routes!(tokens::revoke))
        .routes(routes!(tickets::create))
        .routes(routes!(tickets::own))
        .routes(routes!(webhooks::list))
        .routes(routes!(webhooks::get, webhooks::put, webhooks::delete))
        .routes(routes!(webhooks::rotate))
        .routes(routes!(webhooks::attempts))
        .routes(routes!(webhooks::resend))
        .routes(routes!(me::get))
        .routes(routes!(system::get))
        .routes(routes!(purge::purge))
        .split_for_parts();
    let guarded = (guarded.method_not_allowed_fallback(no_method).route("/v1/{*rest}", any(no_route)))
        .layer(middleware::from_fn_with_state(ingest.clone(), guard));
    // Outside the guard, as it also opens with the key in an import's `events_url`.
    let (stream, its_description) = OpenApiRouter::new().routes(routes!(stream::follow)).split_for_parts();
    description.merge(its_description);
    let mut router = guarded
        .merge(stream.method_not_allowed_fallback(no_method))
        .route("/openapi.json", openapi::route(description));
    if let Some(cors) = cors::layer(&ingest.cors_origins) {
        router = router.layer(cors);
    }
    router.with_state(ingest)
}

/// No route is reached without a token.
async fn guard(ingest: Ingest, request: Request, next: Next) -> impl IntoResponse {
    let mut request = request.map(|body| body::patient(body, ingest.upload_stall));
    let authorization = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let (method, route, caller) =
        (request.method().clone(), route.to_owned(), ingest.authenticate_or_ticket(authorization));
    let permitted = caller.await.and_then(|caller| match caller.ticket {
        Some(_) => ticket::permit_route(method.as_str(), &route).map(|()| caller),
        None => Ok(caller),
    });
    let response = match permitted {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    ([(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-store")], response)
}
