//! `longshore target`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use model::names::shown;
use model::target::{SEPARATOR, StoredTarget, Target};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Body, Method};
use serde::Deserialize;
use tokio_util::io::ReaderStream;

use super::api::{Client, Connection};
use super::archive;
use super::failure::{Exit, Failure};
use super::input::InputFile;
use super::output::{document, line, note};
use super::table::{self, Listing};
use crate::help::examples;

const TOML: &str = "application/toml";
const JSON: &str = "application/json";
/// How much of a data file a draft is made from, and the most that a target's file may hold.
const MOST_BYTES: u64 = 4 << 20;
/// A zip, a workbook or Parquet can only be read whole.
const MOST_PACKED_BYTES: u64 = 32 << 20;
const COLUMNS: [(&str, &str); 4] =
    [("NAME", "/name"), ("TABLE", "/table"), ("VERSION", "/version"), ("UPDATED", "/updated_at")];
const NAME_RULE: &str = "a target's name is 1 to 100 of a-z, 0-9, _ and -";

#[derive(clap::Args)]
pub struct TargetArgs {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a commented target, drafted from a table; with no table, a set and its targets
    #[command(after_help = examples!(
        "longshore target init airports",
        "longshore target init public.airports --from airports.csv > airports.toml",
        "longshore target init --from export.zip > export.toml",
    ))]
    Init {
        /// The table, with or without its schema
        #[arg(required_unless_present = "from")]
        table: Option<String>,
        /// For a set: the schema whose tables its files are named after
        #[arg(long, value_name = "NAME", default_value = "public", conflicts_with = "table")]
        schema: String,
        /// A file (or - for stdin) whose fields are to be matched with the columns. For a set: a zip, a workbook or a folder
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
    },
    /// Check a target against the database, and store it
    #[command(after_help = examples!("longshore target apply airports.toml"))]
    Apply {
        /// The target as TOML or JSON, or - for stdin. Several in TOML have a line of --- between them
        file: PathBuf,
        /// Print the stored target as JSON
        #[arg(long)]
        json: bool,
    },
    /// List the stored targets
    #[command(after_help = examples!("longshore target list"))]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a target as it was written
    #[command(after_help = examples!("longshore target show airports > airports.toml"))]
    Show {
        /// The target's name
        #[arg(value_parser = valid_name)]
        name: String,
        /// Print JSON, with the version
        #[arg(long)]
        json: bool,
    },
    /// Delete a target; its table is untouched
    #[command(after_help = examples!("longshore target delete airports"))]
    Delete {
        /// The target's name
        #[arg(value_parser = valid_name)]
        name: String,
    },
}

fn valid_name(name: &str) -> Result<String, &'static str> {
    Target::is_valid_name(name).then(|| name.to_owned()).ok_or(NAME_RULE)
}

pub async fn run(args: TargetArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    match args.action {
        Action::Init { table: Some(table), from, .. } => init(&client, &table, from.as_deref()).await?,
        Action::Init { table: None, schema, from } => init_set(&client, &schema, from.as_slice()).await?,
        Action::Apply { file, json } => apply(&client, &file, json).await?,
        Action::List { json } => list(&client, json).await?,
        Action::Show { name, json } => {
            let request = client.request(Method::GET, &["targets", &name]);
            document(&client.text(request.header(ACCEPT, if json { JSON } else { TOML })).await?)?;
        }
        Action::Delete { name } => {
            client.send(client.request(Method::DELETE, &["targets", &name])).await?;
            line(&format!("Deleted target {name}."))?;
        }
    }
    Ok(Exit::Done)
}

async fn init(client: &Client, table: &str, from: Option<&Path>) -> Result<(), Failure> {
    let mut request = client.request(Method::POST, &["drafts"]).query(&[("table", table)]);
    if let Some(path) = from {
        let input = InputFile::open(path).await?;
        request = request.query(&[("filename", &input.filename)]).body(sample(input).await?);
    }
    document(&client.text(request).await?)
}

async fn init_set(client: &Client, schema: &str, paths: &[PathBuf]) -> Result<(), Failure> {
    let InputFile { filename, reader, .. } = archive::open(paths).await?;
    let request = client
        .request(Method::POST, &["drafts"])
        .query(&[("schema", Some(schema)), ("filename", filename.as_deref())]);
    document(
        &client.text(request.body(Body::wrap_stream(ReaderStream::with_capacity(reader, 1 << 20)))).await?,
    )
}

async fn sample(input: InputFile) -> Result<Vec<u8>, Failure> {
    let name = input.name.clone();
    let mut bytes = input.head(MOST_PACKED_BYTES).await?;
    let is_whole = bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PAR1");
    if is_whole && bytes.len() as u64 == MOST_PACKED_BYTES {
        let source = std::io::Error::other("it is over 32 MiB, so draft from a copy with fewer rows");
        return Err(Failure::Input { name, source });
    }
    if !is_whole && !bytes.starts_with(b"\x1f\x8b") && !bytes.starts_with(b"\x28\xb5\x2f\xfd") {
        bytes.truncate(MOST_BYTES as usize);
    }
    Ok(bytes)
}

async fn apply(client: &Client, path: &Path, json: bool) -> Result<(), Failure> {
    let input = InputFile::open(path).await?;
    let file = input.name.clone();
    let bytes = input.head(MOST_BYTES + 1).await?;
    let mut targets = Vec::new();
    for (at, bytes) in split(bytes).into_iter().enumerate() {
        let name = if at == 0 { file.clone() } else { format!("target {} of {file}", at + 1) };
        let identified = identify(&bytes).and_then(|(own, media_type)| {
            let is_new = targets.iter().all(|((earlier, _), _)| *earlier != own);
            ensure!(
                is_new,
                "It is named {}, as an earlier one is. Give each a name of its own.",
                shown(&own)
            );
            Ok((own, media_type))
        });
        targets.push((identified.map_err(|source| Failure::Target { name, source })?, bytes));
    }
    let are_several = targets.len() > 1;
    for ((name, media_type), bytes) in targets {
        store(client, (&name, media_type), bytes, json).await.inspect_err(|_| {
            if are_several {
                note(&format!("Stopped at target {name}, whose lines are counted from its own start."));
            }
        })?;
    }
    Ok(())
}

/// A file that is one whole target stays so, whatever lines its strings hold.
fn split(bytes: Vec<u8>) -> Vec<Vec<u8>> {
    if identify(&bytes).is_ok() || bytes.len() as u64 > MOST_BYTES {
        return vec![bytes];
    }
    let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    lines.split(|line| line.trim_ascii() == SEPARATOR.as_bytes()).map(<[_]>::concat).collect()
}

async fn store(
    client: &Client,
    (name, media_type): (&str, &str),
    bytes: Vec<u8>,
    json: bool,
) -> Result<(), Failure> {
    let request = client.request(Method::PUT, &["targets", name]).header(CONTENT_TYPE, media_type);
    let answer = client.text(request.body(bytes)).await?;
    let stored: StoredTarget = serde_json::from_str(&answer)?;
    for warning in &stored.warnings {
        note(&format!("warning: {}", warning.message));
    }
    if json { document(&answer) } else { line(&format!("Target {name} is at version {}.", stored.version)) }
}

/// A target's name and media type. The rest is for the server to judge.
fn identify(bytes: &[u8]) -> anyhow::Result<(String, &'static str)> {
    #[derive(Deserialize)]
    struct Named {
        name: Option<String>,
    }

    ensure!(bytes.len() as u64 <= MOST_BYTES, "It is over 4 MiB. Give the target, not the data.");
    // No TOML document starts with a brace.
    let (named, media_type): (Named, _) = if bytes.trim_ascii_start().starts_with(b"{") {
        (serde_json::from_slice(bytes)?, JSON)
    } else {
        (toml::from_slice(bytes)?, TOML)
    };
    let name = named.name.context("It has no name. Add one at the top, such as: name = \"orders\"")?;
    ensure!(Target::is_valid_name(&name), "It is named {}, but {NAME_RULE}.", shown(&name));
    Ok((name, media_type))
}

async fn list(client: &Client, json: bool) -> Result<(), Failure> {
    let answer = client.text(client.request(Method::GET, &["targets"])).await?;
    if json {
        return document(&answer);
    }
    let Listing { items } = serde_json::from_str(&answer)?;
    if items.is_empty() {
        note("There are no targets. Draft one with: longshore target init TABLE");
        return Ok(());
    }
    table::print(COLUMNS, &items)
}
