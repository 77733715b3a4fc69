//! Sending spans to an OpenTelemetry collector, from a thread of their own. Spans that it will not take are dropped.

use std::env;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::{ExporterBuildError, Protocol, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, SpanData, SpanExporter};
use url::Url;

const PATH: &str = "/v1/traces";
/// The longest that the last spans may hold up an exit.
const PARTING: Duration = Duration::from_millis(500);

/// None of these quotes the URL, which may hold a key.
#[derive(Debug, thiserror::Error)]
pub enum CollectorError {
    #[error("LONGSHORE_OTLP_URL cannot be read: write it as http://HOST:4318")]
    Url,
    #[error(
        "LONGSHORE_OTLP_URL cannot hold a login: give an Authorization header in OTEL_EXPORTER_OTLP_HEADERS"
    )]
    Login,
    #[error("traces go over HTTP only: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json")]
    Protocol,
    #[error("cannot send traces: check the OTEL_ variables")]
    Exporter(#[from] ExporterBuildError),
}

pub struct Collector {
    provider: SdkTracerProvider,
    is_down: Arc<AtomicBool>,
}

impl Collector {
    /// Only checks its settings: the collector need not be up.
    pub fn new(url: &str) -> Result<Self, CollectorError> {
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http();
        let exporter = exporter.with_endpoint(endpoint(url)?).with_protocol(protocol()?).build()?;
        let is_down = Arc::<AtomicBool>::default();
        let exporter = Watched { exporter, is_down: is_down.clone() };
        let provider = SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(exporter);
        Ok(Self { provider: provider.build(), is_down })
    }

    pub(crate) fn tracer(&self) -> SdkTracer {
        self.provider.tracer("longshore")
    }

    /// Sends the spans that are left, unless the collector is known to be down. It blocks.
    pub fn close(self) {
        if !self.is_down.load(Ordering::Relaxed) && self.provider.shutdown_with_timeout(PARTING).is_err() {
            tracing::warn!("the last spans did not reach LONGSHORE_OTLP_URL");
        }
    }
}

fn endpoint(url: &str) -> Result<Url, CollectorError> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or(CollectorError::Url)?;
    // The exporter would silently leave it out.
    if !url.username().is_empty() || url.password().is_some() {
        return Err(CollectorError::Login);
    }
    let path = format!("{}{PATH}", url.path().trim_end_matches('/').trim_end_matches(PATH));
    url.set_path(&path);
    Ok(url)
}

/// Left to itself the exporter would default to JSON, against the standard, and take that for gRPC too.
fn protocol() -> Result<Protocol, CollectorError> {
    let chosen = ["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"]
        .into_iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()));
    match chosen.map(|name| name.to_ascii_lowercase()).as_deref() {
        None | Some("http/protobuf") => Ok(Protocol::HttpBinary),
        Some("http/json") => Ok(Protocol::HttpJson),
        Some(_) => Err(CollectorError::Protocol),
    }
}

fn resource() -> Resource {
    let name = Resource::builder().build().get(&Key::new("service.name"));
    let name = name.filter(|name| !name.as_str().starts_with("unknown_service"));
    let version = KeyValue::new("service.version", env!("CARGO_PKG_VERSION"));
    Resource::builder().with_service_name(name.unwrap_or("longshore".into())).with_attribute(version).build()
}

/// Logs when the collector goes, and when it returns.
#[derive(Debug)]
struct Watched {
    exporter: opentelemetry_otlp::SpanExporter,
    is_down: Arc<AtomicBool>,
}

impl SpanExporter for Watched {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let sent = self.exporter.export(batch).await;
        match (&sent, self.is_down.swap(sent.is_err(), Ordering::Relaxed)) {
            (Err(error), false) => {
                tracing::warn!(%error, "spans are dropped until LONGSHORE_OTLP_URL takes them")
            }
            (Ok(()), true) => tracing::info!("the collector takes spans again"),
            _ => {}
        }
        sent
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_for_traces_is_added_once() {
        for url in ["http://c:4318/otlp", "http://c:4318/otlp/", "http://c:4318/otlp/v1/traces"] {
            assert_eq!(endpoint(url).unwrap().as_str(), "http://c:4318/otlp/v1/traces");
        }
        assert!(endpoint("collector:4318").is_err() && endpoint("grpc://c:4317").is_err());
    }
}
