//! `longshore token`.

use std::time::Duration;

use model::Params;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::options::pair;
use super::output::{document, line, note};
use super::table::{self, Listing};
use crate::help::examples;

const COLUMNS: [(&str, &str); 6] = [
    ("ID", "/id"),
    ("CLIENT", "/client"),
    ("TARGETS", "/targets"),
    ("PARAMS", "/params"),
    ("EXPIRES", "/expires_at"),
    ("REVOKED", "/revoked_at"),
];

#[derive(clap::Args)]
pub struct TokenArgs {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token for a client, and print it: it cannot be shown again
    #[command(after_help = examples!(
        "longshore token create acme --target airports",
        "longshore token create acme --target contacts --param tenant=acme --expires-in 90d",
    ))]
    Create {
        /// The client that it stands for
        client: String,
        /// A target that it may import into; may be repeated
        #[arg(long, value_name = "NAME", required = true, value_delimiter = ',')]
        target: Vec<String>,
        /// A param that it is pinned to; may be repeated
        #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
        param: Vec<(String, String)>,
        /// How long it holds, as in 12h or 90d [default: until revoked]
        #[arg(long, value_name = "TIME", value_parser = crate::server::time)]
        expires_in: Option<Duration>,
    },
    /// List the tokens, without their secrets
    #[command(after_help = examples!("longshore token list --json"))]
    List,
    /// Make a token useless from now on
    #[command(after_help = examples!("longshore token revoke ID"))]
    Revoke {
        /// The token's id
        id: String,
    },
}

#[derive(Deserialize)]
struct Made {
    id: String,
    token: String,
}

pub async fn run(args: TokenArgs) -> Result<Exit, Failure> {
    let api = args.connection.client()?;
    match args.action {
        Action::Create { client, target, param, expires_in } => {
            let seconds = expires_in.map(|time| time.as_secs().max(1));
            let grant = json!({"client": client, "targets": target, "params": Params::from_iter(param), "expires_in": seconds});
            let answer = api.text(api.request(Method::POST, &["tokens"]).json(&grant)).await?;
            if args.json {
                document(&answer)?;
            } else {
                let Made { id, token } = serde_json::from_str(&answer)?;
                note(&format!("Made token {id}. Keep it now: it cannot be shown again."));
                line(&token)?;
            }
        }
        Action::List => {
            let answer = api.text(api.request(Method::GET, &["tokens"])).await?;
            if args.json {
                document(&answer)?;
            } else {
                table::print(COLUMNS, &serde_json::from_str::<Listing>(&answer)?.items)?;
            }
        }
        Action::Revoke { id } => {
            api.send(api.request(Method::DELETE, &["tokens", &id])).await?;
            if args.json {
                document(&json!({"id": id, "revoked": true}).to_string())?;
            } else {
                line(&format!("Revoked token {id}."))?;
            }
        }
    }
    Ok(Exit::Done)
}
