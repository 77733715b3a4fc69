use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

const LONGEST: Duration = Duration::from_secs(2);

/// Pauses that grow from 20 ms to 2 s, each stretched by up to as much again so that processes fall out of step.
pub struct Backoff(ExponentialBackoff);

impl Default for Backoff {
    fn default() -> Self {
        let builder =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_max_delay(LONGEST);
        Self(builder.without_max_times().with_jitter().build())
    }
}

impl Backoff {
    pub async fn pause(&mut self) {
        tokio::time::sleep(self.0.next().unwrap_or(LONGEST)).await;
    }
}
