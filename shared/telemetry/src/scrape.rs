//! The answer to a scrape: what has been counted so far, and how things stand now.

use std::time::Duration;

use metrics_exporter_prometheus::{BuildError, Matcher, PrometheusBuilder, PrometheusHandle};

use crate::catalog::{COUNTERS, GAUGES, HISTOGRAMS, IMPORT_DURATION};

const SHORT_SECONDS: [f64; 14] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];
const LONG_SECONDS: [f64; 13] =
    [0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 14400.0];
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Registry(PrometheusHandle);

impl Registry {
    /// Starts counting, for the whole process. Call it once.
    pub fn install() -> Result<Self, BuildError> {
        let handle = PrometheusBuilder::new()
            .set_buckets(&SHORT_SECONDS)?
            .set_buckets_for_metric(Matcher::Full(IMPORT_DURATION.name.to_owned()), &LONG_SECONDS)?
            .install_recorder()?;
        describe();
        crate::metrics::start_at_zero();
        Ok(Self(handle))
    }

    /// Sorts times into their buckets, for ever. Where nobody scrapes, they would otherwise pile up.
    pub async fn keep_up(&self) {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            self.0.run_upkeep();
        }
    }

    /// With the gauges that `set` sets. None of those is kept, so one that cannot be read is absent, not stale.
    pub fn render(&self, set: impl FnOnce()) -> String {
        let now = PrometheusBuilder::new().build_recorder();
        metrics::with_local_recorder(&now, || {
            describe();
            set();
        });
        self.0.render() + &now.handle().render()
    }
}

fn describe() {
    COUNTERS.iter().for_each(|metric| metrics::describe_counter!(metric.name, metric.help));
    HISTOGRAMS.iter().for_each(|metric| metrics::describe_histogram!(metric.name, metric.help));
    GAUGES.iter().for_each(|metric| metrics::describe_gauge!(metric.name, metric.help));
}
