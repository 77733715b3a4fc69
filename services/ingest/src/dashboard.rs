//! Serves the dashboard's files, which hold no data and so need no token.

use axum::Router;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use model::Code;

use crate::digest::hex;
use crate::refusal::{Answer, Refusal};

#[derive(rust_embed::Embed)]
#[folder = "dashboard/assets"]
struct Assets;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    // Asked for again each time, so that an upgrade never mixes old modules with new.
    (header::CACHE_CONTROL, "no-cache"),
];

pub fn router() -> Router {
    Router::new().route("/", get(file)).route("/assets/{*path}", get(file))
}

async fn file(uri: Uri, request: HeaderMap) -> Answer<Response> {
    let file = Assets::get(uri.path().strip_prefix("/assets/").unwrap_or("index.html"))
        .ok_or_else(|| Refusal::new(Code::NotFound, "The dashboard has no such file. Reload the page."))?;
    let tag = format!("\"{}\"", hex(&file.metadata.sha256_hash()));
    let held = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    let is_held = held.is_some_and(|tags| tags.contains(&tag));
    let body = if is_held {
        StatusCode::NOT_MODIFIED.into_response()
    } else {
        let kind = format!("{}; charset=utf-8", file.metadata.mimetype());
        ([(header::CONTENT_TYPE, kind)], file.data).into_response()
    };
    Ok((HEADERS, [(header::ETAG, tag)], body).into_response())
}
