//! A process's logs, metrics and traces. Until they are started, as in a client command, all three do nothing.

pub mod catalog;
mod collector;
pub mod logs;
pub mod metrics;
pub mod scrape;
pub mod traces;

use model::{Import, Status};

pub use collector::{Collector, CollectorError};

/// Tells all three of an import's end. Call it once, after the transaction that ended it has committed.
pub fn ended(import: &Import, traceparent: Option<&str>) {
    let span = follow!(traceparent, "end", import = %import.id);
    let code = import.error.as_ref().map(|error| error.code.as_str());
    if import.status == Status::Failed {
        traces::mark_failed(&span, code.unwrap_or_default());
    }
    let (records, rejected) = (import.counts.records, import.counts.rejected);
    span.in_scope(|| tracing::info!(status = %import.status, code, records, rejected, "ended"));
    metrics::ended(import);
}
