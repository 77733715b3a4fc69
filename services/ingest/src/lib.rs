//! Accepts imports and cuts them into chunks.

mod accept;
mod api;
mod caller;
mod cut;
mod dashboard;
mod digest;
mod refusal;
mod requests;
mod target_file;
mod watchers;

use std::sync::Arc;
use std::time::Duration;

use broker::{Broker, Quota};
use ledger::Ledger;
use ledger::purge::Retention;
use lifecycle::Shutdown;
use model::limits::Limits;
use store::Store;
use tokio::sync::Notify;

pub use self::api::cors::Origin;

pub struct Settings {
    /// With [`Ingest::CONNECTIONS`] connections, and the API's short timeout.
    pub ledger: Ledger,
    pub broker: Broker,
    pub store: Store,
    pub inbox: Option<store::inbox::Inbox>,
    pub admin_token: String,
    pub limits: Limits,
    /// For each client.
    pub max_open_imports: u32,
    /// For each client's AMQP requests that wait their turn.
    pub parked: Quota,
    /// For the queue of refused requests.
    pub refused: Quota,
    pub retention: Retention,
    /// How long an upload may send nothing.
    pub upload_stall: Duration,
    /// How long a listing looks for matches.
    pub search_budget: Duration,
    /// How long a stream of events may send nothing.
    pub keep_alive: Duration,
    pub cors_origins: Vec<Origin>,
    /// The safety net's interval.
    pub poll: Duration,
    pub shutdown: Shutdown,
}

#[derive(Clone)]
pub struct Ingest(Arc<Inner>);

struct Inner {
    settings: Settings,
    watchers: watchers::Watchers,
    turns: api::turns::Turns,
    /// There may be an import to cut.
    accepted: Notify,
}

impl std::ops::Deref for Ingest {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.0.settings
    }
}

impl Ingest {
    pub const CONNECTIONS: u32 = 8;

    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(Inner {
            settings,
            watchers: watchers::Watchers::default(),
            turns: Default::default(),
            accepted: Notify::new(),
        }))
    }

    pub fn router(&self) -> axum::Router {
        api::router(self.clone()).merge(dashboard::router())
    }

    /// Cuts imports and relays their changes until the shutdown.
    pub async fn run(self) {
        tokio::join!(
            cut::run(&self),
            requests::run(&self),
            self.shutdown.run_until_cancelled(self.relay_changes())
        );
    }
}
