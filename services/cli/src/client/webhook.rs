//! `longshore webhook`.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::output::{document, line, note};
use super::table::{self, Listing};
use crate::help::examples;

const WEBHOOKS: [(&str, &str); 8] = [
    ("NAME", "/name"),
    ("URL", "/url"),
    ("TARGETS", "/targets"),
    ("CLIENT", "/client"),
    ("TYPES", "/types"),
    ("PENDING", "/pending"),
    ("FAILING", "/failing"),
    ("GIVEN UP", "/given_up"),
];
const ATTEMPTS: [(&str, &str); 7] = [
    ("ID", "/id"),
    ("AT", "/at"),
    ("IMPORT", "/import"),
    ("ATTEMPT", "/attempt"),
    ("OUTCOME", "/outcome"),
    ("NEXT", "/next_attempt_at"),
    ("ERROR", "/error"),
];

#[derive(clap::Args)]
pub struct WebhookArgs {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
struct Named {
    /// The webhook's name
    name: String,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Store a webhook. A new one's secret is printed, and cannot be shown again
    #[command(after_help = examples!("longshore webhook put app https://app.example.com/hooks/longshore --client app"))]
    Put {
        #[command(flatten)]
        named: Named,
        /// Where its events are posted
        #[arg(value_name = "URL")]
        receiver: String,
        /// Only this target's imports; may be repeated
        #[arg(long, value_name = "NAME", value_delimiter = ',')]
        target: Option<Vec<String>>,
        /// Only this client's imports
        #[arg(long, value_name = "NAME")]
        client: Option<String>,
        /// Only those that have completed, failed or been cancelled; may be repeated
        #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
        types: Option<Vec<String>>,
    },
    /// List the webhooks, and how their deliveries fare
    #[command(after_help = examples!("longshore webhook list"))]
    List,
    /// Delete a webhook, with its deliveries
    #[command(after_help = examples!("longshore webhook delete app"))]
    Delete(Named),
    /// Give a webhook a new secret, and print it
    #[command(after_help = examples!("longshore webhook rotate app --overlap 2h"))]
    Rotate {
        #[command(flatten)]
        named: Named,
        /// How long the earlier secrets sign too [default: 1d]
        #[arg(long, value_name = "TIME", value_parser = crate::server::time)]
        overlap: Option<Duration>,
    },
    /// List a webhook's recent attempts
    #[command(after_help = examples!("longshore webhook deliveries app"))]
    Deliveries {
        #[command(flatten)]
        named: Named,
        /// The most attempts to print [default: 50]
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Send a delivery again
    #[command(after_help = examples!("longshore webhook resend app ID"))]
    Resend {
        #[command(flatten)]
        named: Named,
        /// The delivery's id
        id: String,
    },
}

pub async fn run(WebhookArgs { action, json, connection }: WebhookArgs) -> Result<Exit, Failure> {
    let api = connection.client()?;
    let call = |method, path: &[&str]| api.request(method, &[&["webhooks"], path].concat());
    let request = match &action {
        Action::Put { named, receiver, target, client, types } => call(Method::PUT, &[&named.name])
            .json(&json!({"url": receiver, "targets": target, "client": client, "types": types})),
        Action::List => call(Method::GET, &[]),
        Action::Delete(named) => call(Method::DELETE, &[&named.name]),
        Action::Rotate { named, overlap } => call(Method::POST, &[&named.name, "rotate"])
            .query(&[("overlap", overlap.map(|time| time.as_secs()))]),
        Action::Deliveries { named, limit } => {
            call(Method::GET, &[&named.name, "deliveries"]).query(&[("limit", limit)])
        }
        Action::Resend { named, id } => call(Method::POST, &[&named.name, "deliveries", id, "resend"]),
    };
    let answer = api.text(request).await?;
    let items = || serde_json::from_str::<Listing>(&answer).map(|listing| listing.items);
    match action {
        _ if json => document(if answer.is_empty() { "{}" } else { &answer })?,
        Action::List => table::print(WEBHOOKS, &items()?)?,
        Action::Deliveries { .. } => table::print(ATTEMPTS, &items()?)?,
        Action::Delete(named) => line(&format!("Deleted webhook {}.", named.name))?,
        Action::Resend { .. } => line("It will be sent again.")?,
        Action::Put { named, .. } | Action::Rotate { named, .. } => {
            match serde_json::from_str::<Value>(&answer)?["secret"].as_str() {
                Some(secret) => {
                    note(&format!(
                        "This is the secret of webhook {}. Keep it now: it cannot be shown again.",
                        named.name
                    ));
                    line(secret)?;
                }
                None => note(&format!("Stored webhook {}, which keeps its secret.", named.name)),
            }
        }
    }
    Ok(Exit::Done)
}
