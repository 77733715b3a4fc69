//! `longshore results`.

use std::io::{self, BufWriter, IsTerminal, Write};

use futures::TryStreamExt;
use model::ImportId;
use model::options::text_of;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::io::AsyncBufReadExt;
use tokio_util::io::StreamReader;

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::output::{escaped, written};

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

    let mut lines = StreamReader::new(response.bytes_stream().map_err(io::Error::other)).lines();
    let broken = |source| Failure::Input { name: "the rest of the results".into(), source };
    let mut out = BufWriter::new(io::stdout());
    while let Some(line) = lines.next_line().await.map_err(broken)? {
        let line = match (terminal, args.json) {
            (false, _) => line,
            (true, true) => escaped(&line),
            (true, false) => escaped(&in_words(&serde_json::from_str(&line)?)),
        };
        if let Err(error) = writeln!(out, "{line}") {
            return written(Err(error)).map(|()| Exit::Done);
        }
    }
    written(out.flush()).map(|()| Exit::Done)
}
