//! What the parts of an ingest share.

use std::sync::Arc;
use std::time::Duration;

use broker::{Broker, Quota};
use ledger::Ledger;
use ledger::purge::Retention;
use lifecycle::Shutdown;
use model::limits::Limits;
use store::Store;
use tokio::sync::Notify;

use crate::cors::Origin;
use crate::turns::Turns;
use crate::watchers::Watchers;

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
    /// Where browsers reach it.
    pub public_url: Option<url::Url>,
    /// The safety net's interval.
    pub poll: Duration,
    pub shutdown: Shutdown,
}

#[derive(Clone)]
pub struct Ingest {
    settings: Arc<Settings>,
    pub(crate) watchers: Arc<Watchers>,
    pub(crate) turns: Arc<Turns>,
    /// There may be an import to cut.
    pub(crate) accepted: Arc<Notify>,
}

impl std::ops::Deref for Ingest {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}

impl Ingest {
    pub const CONNECTIONS: u32 = 8;

    pub fn new(settings: Settings) -> Self {
        Self {
            settings: settings.into(),
            watchers: Arc::default(),
            turns: Arc::default(),
            accepted: Arc::default(),
        }
    }
}
