//! `longshore results`.

use std::io::{self, IsTerminal};

use model::ImportId;
use model::options::text_of;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::output::{escaped, relay};

#[derive(clap::Args)]
pub struct ResultsArgs {
    /// The import's id
    id: ImportId,
    /// Print NDJSON on a terminal too
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Deserialize)]
struct Landed {
    index: u64,
    outcome: String,
    values: Map<String, Value>,
}

fn in_words(landed: &Landed) -> String {
    let values: Vec<_> =
        landed.values.iter().map(|(name, value)| format!("{name}={}", text_of(value))).collect();
    format!("record {}, {}: {}", landed.index, landed.outcome, values.join(", "))
}

pub async fn run(args: ResultsArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let terminal = io::stdout().is_terminal();
    let response =
        client.send(client.request(Method::GET, &["imports", &args.id.to_string(), "results"])).await?;

    let reword = |line: &[u8]| {
        Ok(match (terminal, args.json) {
            (false, _) => None,
            (true, true) => Some(escaped(String::from_utf8_lossy(line).trim_end()) + "\n"),
            (true, false) => Some(escaped(&in_words(&serde_json::from_slice(line)?)) + "\n"),
        })
    };
    relay(response, "results", reword).await.map(|()| Exit::Done)
}
