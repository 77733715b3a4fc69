//! The settings of `doctor`: those of `serve`, with none required.

use std::net::SocketAddr;
use std::time::Duration;

use clap::{Arg, Args};

use crate::server::{EVERY_ROLE, Role, Tuning, time};

const EXAMPLES: &str = "\
It takes every flag and variable of `serve`, and needs only the database: it skips what else is not set. \
It changes nothing, and exits 1 if something is broken. Warnings alone exit 0.

Examples:
  longshore doctor
  longshore doctor --table airports
  longshore doctor --json | jq -r '.findings[].fix | select(.language == \"sql\") | .commands[]'";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = hide_tuning)]
pub struct DoctorArgs {
    /// Also check a table that is imported into with no target. Can be repeated
    #[arg(long, value_name = "NAME")]
    pub table: Vec<String>,
    /// Print the findings as one JSON object
    #[arg(long)]
    pub json: bool,
    /// The longest that one check may take
    #[arg(long, default_value = "10s", value_parser = patience, value_name = "TIME")]
    pub timeout: Duration,
    /// How long an import may make no progress before it counts as stuck
    #[arg(long, default_value = "5m", value_parser = time, value_name = "TIME")]
    pub stuck_after: Duration,
    /// The PostgreSQL database that holds your tables, with the login that `serve` uses
    #[arg(long, env = "LONGSHORE_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,
    /// The RabbitMQ broker, or a URL for each node of its cluster, comma-separated
    #[arg(long, env = "LONGSHORE_AMQP_URL", hide_env_values = true, value_name = "URL")]
    pub amqp_url: Option<String>,
    /// Starts the name of every queue and exchange
    #[arg(long, env = "LONGSHORE_AMQP_PREFIX", default_value = "longshore", value_name = "NAME")]
    pub amqp_prefix: String,
    /// Make the queues that hold requests as quorum queues, which outlast the loss of a cluster's node
    #[arg(long, env = "LONGSHORE_AMQP_QUORUM")]
    pub amqp_quorum: bool,
    /// Where originals are kept: file:///… or s3://…
    #[arg(long, env = "LONGSHORE_STORE_URL", hide_env_values = true, value_name = "URL")]
    pub store_url: Option<String>,
    /// Where clients leave the files that their AMQP requests name: file:///… or s3://…
    #[arg(long, env = "LONGSHORE_INBOX_URL", hide_env_values = true, value_name = "URL")]
    pub inbox_url: Option<String>,
    /// The token that may do everything
    #[arg(long, env = "LONGSHORE_ADMIN_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    pub admin_token: Option<String>,
    /// The services to budget connections for, while no process runs
    #[arg(long, env = "LONGSHORE_ROLE", value_delimiter = ',', default_value = EVERY_ROLE)]
    pub role: Vec<Role>,
    // So that a command line of `serve` can be given as it is.
    #[arg(long, env = "LONGSHORE_LISTEN", hide = true)]
    listen: Option<SocketAddr>,
    #[arg(long, env = "LONGSHORE_CORS_ORIGINS", value_delimiter = ',', hide = true)]
    cors_origins: Vec<ingest::Origin>,
    #[arg(long, env = "LONGSHORE_PUBLIC_URL", hide = true)]
    public_url: Option<url::Url>,
    #[arg(long, env = "LONGSHORE_OTLP_URL", hide = true)]
    otlp_url: Option<String>,
    #[command(flatten)]
    pub tuning: Tuning,
}

fn hide_tuning(arg: Arg) -> Arg {
    let is_hidden = arg.is_hide_set() || arg.get_help_heading().is_some() && arg.get_id() != "concurrency";
    arg.hide(is_hidden)
}

fn patience(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| time.as_secs() <= 3600).ok_or("give 1h or less")
}

/// An empty variable counts as not set.
pub fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.trim().is_empty())
}
