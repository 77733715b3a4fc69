//! The answer to a scrape: what has been counted so far, and how things stand now.

use std::time::Duration;

use metrics_exporter_prometheus::{BuildError, Matcher, PrometheusBuilder, PrometheusHandle};

use crate::catalog::*;

const SHORT_SECONDS: [f64; 14] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];
const LONG_SECONDS: [f64; 13] =
    [0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 30.0, 60.0, 300.0, 900.0, 3600.0, 14400.0];
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

/// How a process stands.
pub struct Standing {
    pub roles: [(&'static str, bool); 3],
    pub consumer_slots: u32,
    pub broker_up: bool,
    pub database_up: bool,
    pub pools: Vec<Pool>,
}

pub struct Pool {
    pub name: &'static str,
    pub in_use: u32,
    pub idle: u32,
    pub most: u32,
}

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

    pub fn render(&self, standing: &Standing) -> String {
        self.0.render() + &sample(|| set_standing(standing))
    }
}

/// Renders the gauges that `set` sets, and keeps none: one that cannot be read is absent, rather than stale.
fn sample(set: impl FnOnce()) -> String {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        describe();
        set();
    });
    recorder.handle().render()
}

fn describe() {
    COUNTERS.iter().for_each(|metric| metrics::describe_counter!(metric.name, metric.help));
    HISTOGRAMS.iter().for_each(|metric| metrics::describe_histogram!(metric.name, metric.help));
    GAUGES.iter().for_each(|metric| metrics::describe_gauge!(metric.name, metric.help));
}

fn set_standing(standing: &Standing) {
    BUILD_INFO.gauge(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
    for (role, runs) in standing.roles {
        ROLE.gauge(&[("role", role)]).set(u8::from(runs));
    }
    CONSUMER_SLOTS.gauge(NO_LABELS).set(standing.consumer_slots);
    BROKER_UP.gauge(NO_LABELS).set(u8::from(standing.broker_up));
    DATABASE_UP.gauge(NO_LABELS).set(u8::from(standing.database_up));
    for pool in &standing.pools {
        POOL_CONNECTIONS.gauge(&[("pool", pool.name), ("state", "in_use")]).set(pool.in_use);
        POOL_CONNECTIONS.gauge(&[("pool", pool.name), ("state", "idle")]).set(pool.idle);
        POOL_MAX_CONNECTIONS.gauge(&[("pool", pool.name)]).set(pool.most);
    }
}
