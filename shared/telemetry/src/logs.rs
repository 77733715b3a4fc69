//! One JSON object a line on stderr, for everything that a server says.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::error::Error;

use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{FilterExt, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer};

use crate::{Collector, traces};

const DEFAULT_FILTER: &str = "warn,longshore=info,sqlx=error";
/// The target of what no filter may hide.
const FATAL: &str = "longshore::fatal";

/// Starts the logs and, given a collector, the traces. Call it once.
pub fn start(collector: Option<&Collector>) {
    let asked = std::env::var("LONGSHORE_LOG").ok().filter(|text| !text.is_empty());
    let asked = asked.map(|text| EnvFilter::try_new(with_quiet_broker(&text)));
    let mistake = asked.as_ref().and_then(|asked| asked.as_ref().err()).map(ToString::to_string);
    // Spans hold the import and the chunk, which a warning needs whatever the filter's level.
    let always = filter_fn(|about| about.target() == FATAL || about.is_span() && is_our_news(about));
    // In more detail, a library may print a frame, a header or a URL that holds a secret.
    let discreet = filter_fn(|about| is_ours(about) || *about.level() <= Level::INFO);
    let filter = asked.and_then(Result::ok).unwrap_or_else(|| with_quiet_broker(DEFAULT_FILTER).into());
    let filter = filter.or(always.with_max_level_hint(Level::INFO));
    let logs = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    let logs = logs
        .with_writer(std::io::stderr)
        .with_filter(filter.and(discreet.with_max_level_hint(LevelFilter::TRACE)));

    let spans = collector.map(|collector| {
        let traced = filter_fn(|about| match about.is_span() {
            true => about.target() == traces::TRACED,
            false => is_our_news(about),
        });
        let layer = tracing_opentelemetry::layer().with_tracer(collector.tracer());
        let layer = layer.with_location(false).with_threads(false).with_target(false);
        layer.with_filter(traced.with_max_level_hint(Level::INFO))
    });
    tracing_subscriber::registry().with(logs).with(spans).init();

    std::panic::set_hook(Box::new(|panic| {
        let backtrace =
            Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        tracing::error!(target: FATAL, backtrace = backtrace.map(tracing::field::display), "{panic}");
    }));
    if let Some(error) = mistake {
        tracing::warn!(%error, "LONGSHORE_LOG is ignored: write a filter such as warn, or longshore=debug");
    }
}

/// Says why the process is about to exit.
pub fn fatal(error: &(dyn Error + 'static)) {
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    tracing::error!(target: FATAL, error = cause.map(tracing::field::display), "{error}");
}

/// lapin logs errors for answers that are expected, such as that a queue is yet to be declared. The filter comes last,
/// so it may override this.
fn with_quiet_broker(filter: &str) -> String {
    format!("lapin=off,{filter}")
}

fn is_our_news(about: &Metadata<'_>) -> bool {
    is_ours(about) && *about.level() <= Level::INFO
}

fn is_ours(about: &Metadata<'_>) -> bool {
    about.target().starts_with("longshore")
}
