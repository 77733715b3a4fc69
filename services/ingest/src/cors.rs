//! Letting other origins' pages call the API.

use std::str::FromStr;
use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, Method, header};
use tower_http::cors::{AllowOrigin, CorsLayer};
use url::Url;

/// An origin as a browser sends it, or `*` for any.
#[derive(Clone, Debug)]
pub struct Origin(HeaderValue);

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bare = |url: Url| {
            let origin = url.origin().ascii_serialization();
            (url.as_str().strip_suffix('/') == Some(&origin)).then_some(origin)
        };
        let origin = match text.trim() {
            // An empty setting allows nothing: no page has this origin.
            any_or_none @ ("*" | "") => Some(any_or_none.to_owned()),
            url => Url::parse(url).ok().and_then(bare),
        };
        let origin = origin.and_then(|origin| origin.try_into().ok());
        origin.map(Self).ok_or("give origins with no path, as in https://app.example.com, or *")
    }
}

/// For a content security policy's `frame-ancestors`.
pub fn ancestors(origins: &[Origin]) -> String {
    let origins: Vec<_> = origins
        .iter()
        .filter_map(|origin| origin.0.to_str().ok())
        .filter(|origin| !origin.is_empty())
        .collect();
    if origins.is_empty() { "'none'".to_owned() } else { origins.join(" ") }
}

/// It answers preflights itself, so they need no token. Without origins there is no layer.
pub fn layer(origins: &[Origin]) -> Option<CorsLayer> {
    let origins: Vec<_> = origins.iter().map(|origin| origin.0.clone()).filter(|it| !it.is_empty()).collect();
    let allowed = match origins {
        _ if origins.is_empty() => return None,
        _ if origins.iter().any(|origin| origin == "*") => AllowOrigin::any(),
        _ => AllowOrigin::list(origins),
    };
    let sent = ["authorization", "content-type", "idempotency-key", "last-event-id"];
    let layer = CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers(sent.map(HeaderName::from_static))
        .expose_headers([header::LOCATION, header::RETRY_AFTER, header::CONTENT_DISPOSITION])
        .max_age(Duration::from_secs(600));
    Some(layer)
}
