//! `longshore rejects`, and the first few for a summary.

use std::io::{self, IsTerminal};

use model::ImportId;
use model::reject::Reject;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder};

use super::api::{Client, Connection, QUICK};
use super::failure::{Exit, Failure};
use super::output::{escaped, escaped_lines, relay};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The line and the reason
    Text,
    /// An object for each reject, with its record to fix and import again
    Ndjson,
    /// The file's own columns plus _line and _error, to fix and import again
    Csv,
    /// For a set: an archive with the rejects of each file, to fix and import again
    Zip,
}

/// As the server gives it.
#[derive(serde::Deserialize)]
pub struct Listed {
    file: Option<String>,
    #[serde(flatten)]
    reject: Reject,
}

#[derive(clap::Args)]
pub struct RejectsArgs {
    /// The import's id
    id: ImportId,
    /// How to print them [default: text on a terminal, ndjson elsewhere]
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format ndjson
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Only those of this file of a set
    #[arg(long, value_name = "NAME")]
    file: Option<String>,
    /// Print only the first N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    connection: Connection,
}

fn request(client: &Client, id: ImportId, limit: Option<usize>) -> RequestBuilder {
    client.request(Method::GET, &["imports", &id.to_string(), "rejects"]).query(&[("limit", limit)])
}

pub async fn first(client: &Client, id: ImportId, limit: usize) -> Result<Vec<Listed>, Failure> {
    let text = client.text(request(client, id, Some(limit)).timeout(QUICK)).await?;
    text.lines().take(limit).map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// Whether the import's target admits no second import, not even of its rejects.
pub async fn is_once(client: &Client, id: ImportId) -> Result<bool, Failure> {
    let request = client.request(Method::GET, &["imports", &id.to_string(), "rejects", "causes"]);
    let causes: serde_json::Value = serde_json::from_str(&client.text(request.timeout(QUICK)).await?)?;
    Ok(causes["once"] == true)
}

pub fn in_words(Listed { file, reject }: &Listed) -> String {
    // Records share a line in a JSON array that has no breaks.
    let place = reject
        .line
        .filter(|&line| line >= reject.index)
        .map_or_else(|| format!("record {}", reject.index), |line| format!("line {line}"));
    let place = file.iter().fold(place, |place, file| format!("{file}, {place}"));
    let message = &reject.message;
    match &reject.column {
        Some(column) if message.starts_with(&format!("{column}: ")) => format!("{place}, {message}"),
        Some(column) if !message.contains(&format!(": {column}: ")) => {
            format!("{place}, {column}: {message}")
        }
        _ => format!("{place}: {message}"),
    }
}

pub async fn run(args: RejectsArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let terminal = io::stdout().is_terminal();
    let format = args.format.unwrap_or(if terminal && !args.json { Format::Text } else { Format::Ndjson });
    let asked = match format {
        Format::Text | Format::Ndjson => None,
        Format::Csv => Some("csv"),
        Format::Zip => Some("zip"),
    };
    let request =
        request(&client, args.id, args.limit).query(&[("format", asked), ("file", args.file.as_deref())]);
    let response = client.send(request).await?;
    if terminal && response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/zip") {
        return Err(Failure::Usage(
            "The rejects of a set come as a zip. Add > rejects.zip, or name one file with --file.".into(),
        ));
    }
    let reword = |line: &[u8]| {
        Ok(match format {
            Format::Text => Some(escaped(&in_words(&serde_json::from_slice(line)?)) + "\n"),
            _ => terminal.then(|| escaped_lines(&String::from_utf8_lossy(line))),
        })
    };
    relay(response, "rejects", reword).await.map(|()| Exit::Done)
}
