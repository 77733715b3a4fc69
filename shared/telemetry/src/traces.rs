//! Keeping an import in one trace. Its place in the trace travels as a W3C `traceparent`: in the ledger, and in
//! the header of that name on messages.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing::field::display;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub const HEADER: &str = "traceparent";
/// The target of the spans that are exported. The others only lend their fields to the logs.
pub const TRACED: &str = "longshore::traced";

/// A request's span. It continues the caller's trace, if there is a valid one, or else begins a trace.
#[macro_export]
macro_rules! begin {
    ($traceparent:expr, $name:literal, $($fields:tt)*) => {
        $crate::traces::adopt(
            tracing::info_span!(target: $crate::traces::TRACED, $name, trace_id = tracing::field::Empty, $($fields)*),
            $traceparent,
        )
    };
}

/// A span of an import's work. For an import with no trace, it is for the logs alone.
#[macro_export]
macro_rules! follow {
    ($traceparent:expr, $name:literal, $($fields:tt)*) => {
        match $traceparent {
            Some(traceparent) => $crate::begin!(Some(traceparent), $name, $($fields)*),
            None => tracing::info_span!($name, $($fields)*),
        }
    };
}

#[doc(hidden)]
pub fn adopt(span: Span, traceparent: Option<&str>) -> Span {
    // It fails while traces are off.
    if span.set_parent(read(traceparent)).is_ok() {
        record_id(&span, &span.context());
    }
    span
}

/// Fills in the `trace_id` of a span that is for the logs alone.
pub fn label(span: &Span, traceparent: Option<&str>) {
    record_id(span, &read(traceparent));
}

/// Runs at that place in a trace, with no span of its own.
pub fn within<F: Future>(traceparent: Option<&str>, work: F) -> impl Future<Output = F::Output> + use<F> {
    work.with_context(read(traceparent))
}

/// The running code's place in its trace, if it has one.
pub fn current() -> Option<String> {
    let mut headers = HashMap::new();
    Context::map_current(|context| TraceContextPropagator::new().inject_context(context, &mut headers));
    headers.remove(HEADER)
}

pub fn mark_failed(span: &Span, code: &str) {
    span.set_status(Status::error(code.to_owned()));
}

fn read(traceparent: Option<&str>) -> Context {
    let Some(traceparent) = traceparent else { return Context::new() };
    let headers = HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]);
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

fn record_id(span: &Span, context: &Context) {
    let place = context.span();
    if place.span_context().is_valid() {
        span.record("trace_id", display(place.span_context().trace_id()));
    }
}
