//! The settings of `serve` and `migrate`: each a flag and an environment variable.

use std::net::SocketAddr;
use std::time::Duration;

use clap::{Args, ValueEnum};
use coordinator::Brakes;
use ledger::purge::Retention;
use model::limits::Limits;

pub const EVERY_ROLE: &str = "ingest,consumer,coordinator";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Role {
    Ingest,
    Consumer,
    Coordinator,
}

#[derive(Args)]
pub struct MigrateArgs {
    /// The PostgreSQL database that holds your tables
    #[arg(long, env = "LONGSHORE_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,
}

#[derive(Args)]
#[command(after_help = "Times are written as in 500ms, 8s, 2h or 7d.

Examples:
  longshore serve
  longshore serve --role consumer --concurrency 8 --listen 127.0.0.1:7481")]
pub struct ServeArgs {
    /// The services to run in this process
    #[arg(long, env = "LONGSHORE_ROLE", value_delimiter = ',', default_value = EVERY_ROLE)]
    pub role: Vec<Role>,
    #[command(flatten)]
    pub database: MigrateArgs,
    /// The RabbitMQ broker, or a URL for each node of its cluster, comma-separated
    #[arg(long, env = "LONGSHORE_AMQP_URL", hide_env_values = true, value_name = "URL")]
    pub amqp_url: String,
    /// Starts the name of every queue and exchange
    #[arg(long, env = "LONGSHORE_AMQP_PREFIX", default_value = "longshore", value_name = "NAME")]
    pub amqp_prefix: String,
    /// Make the queues that hold requests as quorum queues, which outlast the loss of a cluster's node
    #[arg(long, env = "LONGSHORE_AMQP_QUORUM")]
    pub amqp_quorum: bool,
    /// Where originals are kept: file:///… or s3://…. Needed by ingest and coordinator
    #[arg(long, env = "LONGSHORE_STORE_URL", hide_env_values = true, value_name = "URL")]
    pub store_url: Option<String>,
    /// Holds a folder for each client, with the files that its AMQP requests may name: file:///… or s3://…
    #[arg(long, env = "LONGSHORE_INBOX_URL", hide_env_values = true, value_name = "URL")]
    pub inbox_url: Option<String>,
    /// Where to serve the health checks, the metrics and, for ingest, the API
    #[arg(long, env = "LONGSHORE_LISTEN", default_value = "127.0.0.1:7480", value_name = "ADDRESS")]
    pub listen: SocketAddr,
    /// The token that may do everything. Needed by ingest
    #[arg(long, env = "LONGSHORE_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    pub admin_token: Option<String>,
    /// The origins whose pages may call the API and frame the import page, comma-separated, or * for any
    #[arg(long, env = "LONGSHORE_CORS_ORIGINS", value_delimiter = ',', value_name = "ORIGINS")]
    pub cors_origins: Vec<ingest::Origin>,
    /// Where browsers reach the API, for a ticket's url [default: the host that the ticket was asked of]
    #[arg(long, env = "LONGSHORE_PUBLIC_URL", hide_env_values = true, value_name = "URL")]
    pub public_url: Option<url::Url>,
    /// An OpenTelemetry collector that takes traces over HTTP, such as http://127.0.0.1:4318
    #[arg(long, env = "LONGSHORE_OTLP_URL", hide_env_values = true, value_name = "URL")]
    pub otlp_url: Option<String>,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
#[command(next_help_heading = "Tuning")]
pub struct Tuning {
    /// Chunks that one consumer works on at once
    #[arg(long, env = "LONGSHORE_CONCURRENCY", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub concurrency: u16,
    /// Start no chunk while a streaming replica is further behind than this
    #[arg(long, env = "LONGSHORE_MAX_REPLICA_LAG", value_parser = time, value_name = "TIME")]
    pub max_replica_lag: Option<Duration>,
    /// Start no chunk while this query gives a text, which imports show as their reason to wait
    #[arg(long, env = "LONGSHORE_THROTTLE_QUERY", hide_env_values = true, value_name = "SQL")]
    pub throttle_query: Option<String>,
    /// The longest that one of the API's statements may run
    #[arg(long, env = "LONGSHORE_API_TIMEOUT", default_value = "8s", value_parser = timeout, value_name = "TIME")]
    pub api_timeout: Duration,
    /// The longest that one of a worker's statements may run
    #[arg(long, env = "LONGSHORE_WORKER_TIMEOUT", default_value = "120s", value_parser = timeout, value_name = "TIME")]
    pub worker_timeout: Duration,
    /// The longest that an upload may send nothing
    #[arg(long, env = "LONGSHORE_UPLOAD_TIMEOUT", default_value = "60s", value_parser = time, value_name = "TIME")]
    pub upload_timeout: Duration,
    /// The longest that work in flight may take to finish after SIGTERM
    #[arg(long, env = "LONGSHORE_DRAIN_TIMEOUT", default_value = "25s", value_parser = time, value_name = "TIME")]
    pub drain_timeout: Duration,
    /// When a commit that still runs is acknowledged: keep it under the broker's consumer timeout
    #[arg(long, env = "LONGSHORE_ACK_AFTER", default_value = "30s", value_parser = time, value_name = "TIME")]
    pub ack_after: Duration,
    /// How often the safety net looks for imports that have gone quiet
    #[arg(long, env = "LONGSHORE_POLL_INTERVAL", default_value = "2s", value_parser = time, value_name = "TIME")]
    pub poll_interval: Duration,
    /// How long a listing looks for matches before it answers with a cursor
    #[arg(long, env = "LONGSHORE_SEARCH_TIMEOUT", default_value = "5s", value_parser = time, value_name = "TIME")]
    pub search_timeout: Duration,
    /// The longest that a stream of server-sent events stays silent
    #[arg(long, env = "LONGSHORE_KEEP_ALIVE", default_value = "10s", value_parser = time, value_name = "TIME")]
    pub keep_alive: Duration,
    /// How often a coordinator purges
    #[arg(long, env = "LONGSHORE_PURGE_INTERVAL", default_value = "60s", value_parser = time, value_name = "TIME")]
    pub purge_interval: Duration,
    /// How long a failed or cancelled import keeps its staging: 1h or more
    #[arg(long, env = "LONGSHORE_STAGING_RETENTION", default_value = "7d", value_parser = retention, value_name = "TIME")]
    pub staging_retention: Duration,
    /// How long an ended import keeps its journal, and so can be undone: 1h or more
    #[arg(long, env = "LONGSHORE_JOURNAL_RETENTION", default_value = "7d", value_parser = retention, value_name = "TIME")]
    pub journal_retention: Duration,
    /// How long an ended import keeps its row, rejects and original: 1h or more
    #[arg(long, env = "LONGSHORE_IMPORT_RETENTION", default_value = "90d", value_parser = retention, value_name = "TIME")]
    pub import_retention: Duration,
    /// The most imports that one client may have uploading or running
    #[arg(long, env = "LONGSHORE_MAX_OPEN_IMPORTS", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
    pub max_open_imports: u32,
    /// The most AMQP requests that one client may have parked
    #[arg(long, env = "LONGSHORE_MAX_PARKED_REQUESTS", default_value_t = 10_000, value_name = "COUNT")]
    pub max_parked_requests: u32,
    /// The most that the bodies of one client's parked requests may hold
    #[arg(long, env = "LONGSHORE_MAX_PARKED_BYTES", default_value_t = 256 << 20, value_name = "BYTES")]
    pub max_parked_bytes: u64,
    /// The most requests that the queue of refused requests keeps
    #[arg(long, env = "LONGSHORE_MAX_REFUSED_REQUESTS", default_value_t = 10_000, value_name = "COUNT")]
    pub max_refused_requests: u32,
    /// The most that their bodies may hold
    #[arg(long, env = "LONGSHORE_MAX_REFUSED_BYTES", default_value_t = 1 << 30, value_name = "BYTES")]
    pub max_refused_bytes: u64,
    /// The largest upload
    #[arg(long, env = "LONGSHORE_MAX_UPLOAD_BYTES", default_value_t = Limits::default().upload_bytes, value_name = "BYTES")]
    pub max_upload_bytes: u64,
    /// The most that a compressed file may hold
    #[arg(long, env = "LONGSHORE_MAX_DECOMPRESSED_BYTES", default_value_t = Limits::default().decompressed_bytes, value_name = "BYTES")]
    pub max_decompressed_bytes: u64,
    /// How many times its own size a compressed file may hold, once past 64 MiB
    #[arg(long, env = "LONGSHORE_MAX_COMPRESSION_RATIO", default_value_t = Limits::default().compression_ratio, value_name = "TIMES")]
    pub max_compression_ratio: u64,
    /// The most memory for a workbook's shared strings and styles
    #[arg(long, env = "LONGSHORE_MAX_SHARED_STRINGS_BYTES", default_value_t = Limits::default().shared_strings_bytes, value_name = "BYTES")]
    pub max_shared_strings_bytes: u64,
    /// The largest record or group of rows: at most 14 MiB, so that a chunk fits in a message
    #[arg(long, env = "LONGSHORE_MAX_RECORD_BYTES", default_value_t = Limits::default().record_bytes as u32,
          value_parser = clap::value_parser!(u32).range(1..=14 << 20), value_name = "BYTES")]
    pub max_record_bytes: u32,
    /// The most columns in a file
    #[arg(long, env = "LONGSHORE_MAX_COLUMNS", default_value_t = Limits::default().columns, value_name = "COUNT")]
    pub max_columns: usize,
    /// The deepest nesting of JSON
    #[arg(long, env = "LONGSHORE_MAX_NESTING", default_value_t = Limits::default().nesting as u16,
          value_parser = clap::value_parser!(u16).range(1..=1000), value_name = "LEVELS")]
    pub max_nesting: u16,
    /// The most files in a set
    #[arg(long, env = "LONGSHORE_MAX_FILES", default_value_t = Limits::default().files as u16, value_name = "COUNT")]
    pub max_files: u16,
    /// The most attachments in a request
    #[arg(long, env = "LONGSHORE_MAX_ATTACHMENTS", default_value_t = Limits::default().attachments, value_name = "COUNT")]
    pub max_attachments: usize,
    /// The largest attachment
    #[arg(long, env = "LONGSHORE_MAX_ATTACHMENT_BYTES", default_value_t = Limits::default().attachment_bytes, value_name = "BYTES")]
    pub max_attachment_bytes: u64,
}

impl Tuning {
    pub fn limits(&self) -> Limits {
        Limits {
            upload_bytes: self.max_upload_bytes,
            decompressed_bytes: self.max_decompressed_bytes,
            compression_ratio: self.max_compression_ratio,
            shared_strings_bytes: self.max_shared_strings_bytes,
            record_bytes: self.max_record_bytes as usize,
            columns: self.max_columns,
            nesting: self.max_nesting.into(),
            files: self.max_files.into(),
            attachments: self.max_attachments,
            attachment_bytes: self.max_attachment_bytes,
            ..Limits::default()
        }
    }

    pub fn brakes(&self) -> Brakes {
        Brakes::new(
            self.max_replica_lag,
            self.throttle_query.as_deref().filter(|query| !query.trim().is_empty()),
        )
    }

    pub fn retention(&self) -> Retention {
        Retention {
            staging: self.staging_retention,
            journal: self.journal_retention,
            imports: self.import_retention,
        }
    }
}

/// A bare number is seconds.
pub fn time(text: &str) -> Result<Duration, &'static str> {
    let text = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let span = text
        .parse::<jiff::Span>()
        .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    let time = span.ok().and_then(|time| Duration::try_from(time).ok()).filter(|time| time.as_millis() > 0);
    time.filter(|time| time.as_secs() < 100 * 365 * 86_400).ok_or("give a time, as in 500ms, 8s, 2h or 7d")
}

/// PostgreSQL counts a timeout in 31 bits of milliseconds.
fn timeout(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| time.as_secs() <= 24 * 86_400).ok_or("give 24d or less")
}

fn retention(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| time.as_secs() >= 3600).ok_or("give 1h or more")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_any_unit() {
        assert_eq!(
            ["500ms", "8", "7d"].map(|text| time(text).unwrap().as_millis()),
            [500, 8000, 7 * 86_400_000]
        );
        assert!(time("0s").is_err() && time("soon").is_err());
    }

    #[test]
    fn retention_is_never_under_an_hour() {
        assert!(retention("59m").is_err() && retention("1h").is_ok());
    }
}
