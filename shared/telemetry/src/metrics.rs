//! Counting what happens. Each call is made once for a chunk, an import or a request, and never for a record.
//!
//! Every label's values are listed here, or are the router's own patterns, so no input can add a series.

use std::time::Duration;

use model::options::Options;
use model::tally::Counts;
use model::{Import, Status};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use crate::catalog::{
    CHUNK_DURATION, CONSUMER_SLOTS_BUSY, DEAD_LETTERS, HTTP_DURATION, HTTP_REQUESTS, IMPORT_DURATION,
    IMPORTS_ENDED, NO_LABELS, RECORDS, RETRIES,
};

const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"];
const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];
const UNMATCHED: &str = "unmatched";

/// What a consumer spent time on.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    Parse,
    Stage,
    Commit,
    /// Every chunk of an import, in one transaction.
    #[strum(serialize = "whole")]
    SingleTransaction,
    Finalize,
}

/// Why work is tried again.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Retry {
    /// The database could not be used.
    Outage,
    /// A deadlock, or a lock that was not had in time.
    Conflict,
    /// One that is worth a few attempts, such as a statement's timeout.
    Error,
    Store,
    /// One over AMQP could be neither accepted nor refused.
    Request,
    /// A message came again.
    Redelivery,
}

/// Call it after the commit that gave the records these outcomes.
pub fn records(counts: &Counts, options: &Options) {
    if options.is_dry_run() {
        return;
    }
    let Counts { records: _, inserted, updated, unchanged, skipped, superseded, rejected, unapplied } =
        *counts;
    for (outcome, records) in [
        ("inserted", inserted),
        ("updated", updated),
        ("unchanged", unchanged),
        ("skipped", skipped),
        ("superseded", superseded),
        ("rejected", rejected),
        ("unapplied", unapplied),
    ] {
        RECORDS.counter(&[("outcome", outcome)]).increment(records);
    }
}

pub(crate) fn ended(import: &Import) {
    // To fail is what a dry run is for, and must raise no alert.
    if import.options.is_dry_run() {
        return;
    }
    records(&Counts { unapplied: import.counts.unapplied, ..Counts::default() }, &import.options);
    IMPORTS_ENDED.counter(&[("status", import.status.as_str())]).increment(1);
    if let (Status::Completed, Some(end)) = (import.status, import.finished_at) {
        IMPORT_DURATION.histogram(NO_LABELS).record(end.duration_since(import.created_at).as_secs_f64());
    }
}

pub fn spent(phase: Phase, time: Duration) {
    CHUNK_DURATION.histogram(&[("phase", <&str>::from(phase))]).record(time);
}

pub fn retry(kind: Retry) {
    RETRIES.counter(&[("kind", <&str>::from(kind))]).increment(1);
}

pub fn dead_letter() {
    DEAD_LETTERS.counter(NO_LABELS).increment(1);
}

/// Counts a consumer's slot as busy, until it is dropped.
pub struct BusySlot(metrics::Gauge);

impl BusySlot {
    pub fn take() -> Self {
        let gauge = CONSUMER_SLOTS_BUSY.gauge(NO_LABELS);
        gauge.increment(1);
        Self(gauge)
    }
}

impl Drop for BusySlot {
    fn drop(&mut self) {
        self.0.decrement(1);
    }
}

/// `route` is the pattern that the request matched, and never its path.
pub fn answered(method: &str, route: Option<&str>, status: u16, time: Duration) {
    let method = METHODS.into_iter().find(|known| *known == method).unwrap_or("other");
    http(method, route.unwrap_or(UNMATCHED), Some(usize::from(status.clamp(200, 599) / 100 - 2)))
        .record(time);
}

/// Every class of status comes with a route's first request, so that its first error shows as an increase.
fn http(method: &'static str, route: &str, class: Option<usize>) -> metrics::Histogram {
    let labels = vec![metrics::Label::new("method", method), metrics::Label::new("route", route.to_owned())];
    for (place, status) in STATUS_CLASSES.into_iter().enumerate() {
        let labels = [&labels[..], &[metrics::Label::new("status", status)]].concat();
        HTTP_REQUESTS.counter(labels).increment((class == Some(place)).into());
    }
    HTTP_DURATION.histogram(labels)
}

/// Prometheus sees no increase in a series that first appears above zero.
pub(crate) fn start_at_zero() {
    records(&Counts::default(), &Options::default());
    for status in [Status::Completed, Status::Failed, Status::Cancelled] {
        IMPORTS_ENDED.counter(&[("status", status.as_str())]).increment(0);
    }
    Retry::iter().for_each(|kind| RETRIES.counter(&[("kind", <&str>::from(kind))]).increment(0));
    DEAD_LETTERS.counter(NO_LABELS).increment(0);
    CONSUMER_SLOTS_BUSY.gauge(NO_LABELS).set(0);
    Phase::iter().for_each(|phase| drop(CHUNK_DURATION.histogram(&[("phase", <&str>::from(phase))])));
    drop(IMPORT_DURATION.histogram(NO_LABELS));
    drop(http("POST", "/v1/imports", None));
}
