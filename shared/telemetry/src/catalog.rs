//! Every metric's name and meaning. `docs/monitoring.md` lists their labels.

use metrics::{Counter, Gauge, Histogram, IntoLabels};

pub struct Metric {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
}

impl Metric {
    pub(crate) fn counter(&self, labels: impl IntoLabels) -> Counter {
        metrics::counter!(self.name, labels)
    }

    pub fn gauge(&self, labels: impl IntoLabels) -> Gauge {
        metrics::gauge!(self.name, labels)
    }

    pub(crate) fn histogram(&self, labels: impl IntoLabels) -> Histogram {
        metrics::histogram!(self.name, labels)
    }
}

pub const NO_LABELS: &[(&str, &str); 0] = &[];

macro_rules! metrics {
    ($list:ident: $($id:ident $name:literal $help:literal;)*) => {
        $(pub const $id: Metric = Metric { name: $name, help: $help };)*
        pub(crate) const $list: &[Metric] = &[$($id),*];
    };
}

metrics! { COUNTERS:
    RECORDS "longshore_records_total" "Records whose outcome has been committed, dry runs apart.";
    IMPORTS_ENDED "longshore_imports_ended_total" "Imports that have ended, dry runs apart.";
    RETRIES "longshore_retries_total" "Times that work had to be tried again.";
    DEAD_LETTERS "longshore_dead_letters_total" "Messages set aside as unreadable, or for failing repeatedly.";
    HTTP_REQUESTS "longshore_http_requests_total" "HTTP requests answered.";
}

metrics! { HISTOGRAMS:
    CHUNK_DURATION "longshore_chunk_duration_seconds" "Time that a consumer took over work that it committed.";
    IMPORT_DURATION "longshore_import_duration_seconds" "Time from an import's acceptance to its completion.";
    HTTP_DURATION "longshore_http_request_duration_seconds" "Time until an HTTP answer's headers were ready.";
}

metrics! { GAUGES:
    BUILD_INFO "longshore_build_info" "Always 1, with the version as a label.";
    ROLE "longshore_role" "Whether this process runs the role.";
    BROKER_UP "longshore_broker_up" "Whether this process is connected to RabbitMQ, and may publish.";
    DATABASE_UP "longshore_database_up" "Whether this process's last heartbeat reached PostgreSQL.";
    POOL_CONNECTIONS "longshore_pool_connections" "Open connections to PostgreSQL.";
    POOL_MAX_CONNECTIONS "longshore_pool_max_connections" "The most connections that a pool may open.";
    CONSUMER_SLOTS "longshore_consumer_slots" "Chunks that this process can work on at once.";
    CONSUMER_SLOTS_BUSY "longshore_consumer_slots_busy" "Chunks that this process is working on.";
    BACKLOG_UP "longshore_backlog_up" "Whether the backlog and the outbox could be read for this scrape.";
    BACKLOG_IMPORTS "longshore_backlog_imports" "Open imports, in the whole system.";
    BACKLOG_HELD "longshore_backlog_held_imports" "Open imports that are held back for the database's sake, in the whole system.";
    BACKLOG_CHUNKS "longshore_backlog_chunks" "Chunks still to stage plus chunks still to commit, in the whole system.";
    BACKLOG_RECORDS "longshore_backlog_records" "Known records not yet dealt with, in the whole system.";
    BACKLOG_SLOTS_WANTED "longshore_backlog_slots_wanted" "Consumer slots that could be busy now, in the whole system.";
    BACKLOG_OLDEST "longshore_backlog_oldest_waiting_seconds" "The longest that any open import has gone without moving, unless it is held.";
    BACKLOG_PARKED "longshore_backlog_parked_requests" "AMQP requests that wait their turn in the ledger.";
    OUTBOX_MESSAGES "longshore_outbox_letters" "Events and replies that have yet to reach the broker.";
    OUTBOX_LAG "longshore_outbox_lag_seconds" "How late the oldest event or reply is.";
    WEBHOOK_DELIVERIES "longshore_webhook_deliveries" "A webhook's deliveries that are pending, failing or given up.";
    WEBHOOK_LAG "longshore_webhook_lag_seconds" "The age of a webhook's oldest pending delivery.";
}
