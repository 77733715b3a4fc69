//! Serves the files of the dashboard and of the embedded page, which hold no data and so need no token.

use axum::Router;
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use model::Code;

use crate::cors::{self, Origin};
use crate::digest::hex;
use crate::refusal::{Answer, Refusal};

#[derive(rust_embed::Embed)]
#[folder = "dashboard/assets"]
struct Assets;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(HeaderName, &str); 3] = [
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    // Asked for again each time, so that an upgrade never mixes old modules with new.
    (header::CACHE_CONTROL, "no-cache"),
];

/// Only the embedded page may be framed, and only by these origins.
pub fn router(origins: &[Origin]) -> Router {
    let serve = |name: Option<&'static str>, ancestors: String| {
        get(async move |uri: Uri, request: HeaderMap| {
            file(name.or(uri.path().strip_prefix("/assets/")).unwrap_or_default(), &ancestors, &request)
        })
    };
    let nobody = || cors::ancestors(&[]);
    Router::new()
        .route("/", serve(Some("index.html"), nobody()))
        .route("/assets/{*path}", serve(None, nobody()))
        .route("/embed", serve(Some("embed.html"), cors::ancestors(origins)))
        .route("/embed.js", serve(Some("js/embed/element.js"), nobody()))
}

fn file(name: &str, ancestors: &str, request: &HeaderMap) -> Answer<Response> {
    let file = Assets::get(name)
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
    let policy = format!("{POLICY}; frame-ancestors {ancestors}");
    Ok((HEADERS, [(header::CONTENT_SECURITY_POLICY, policy), (header::ETAG, tag)], body).into_response())
}
