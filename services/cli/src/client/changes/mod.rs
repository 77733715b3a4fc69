//! `longshore changes`, and the first few for a dry run's summary.

mod grid;

use std::io::{self, IsTerminal};

use indicatif::HumanCount;
use model::ImportId;
use model::changes::{ChangeSummary, TableChanges};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;

use self::grid::Grid;
use super::api::{Client, Connection, QUICK};
use super::failure::{Exit, Failure};
use super::output::{self, escaped_lines, note, relay};

/// A preview has all the changes if there are no more than this, and otherwise the first few of each action.
const ALL_UP_TO: u64 = 8;
const FIRST_OF_EACH: u64 = 3;
/// The changes by which a table's columns are sized at once.
const BATCH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A table, old beside new, with long values cut
    Text,
    /// An object for each row
    Ndjson,
    /// A line for each cell, safe to open in a spreadsheet
    Csv,
}

#[derive(clap::Args)]
pub struct ChangesArgs {
    /// The import's id
    id: ImportId,
    #[command(flatten)]
    filters: Filters,
    /// How to print them [default: text on a terminal, ndjson elsewhere]
    #[arg(long)]
    format: Option<Format>,
    /// The same as --format ndjson
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Print only the counts, by table and column
    #[arg(long, conflicts_with = "Filters")]
    summary: bool,
    /// Erase the import's journal, after which it has no changes and cannot be undone (admin only)
    #[arg(long, conflicts_with_all = ["Filters", "format", "json", "summary"])]
    erase: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Default, clap::Args, Serialize)]
struct Filters {
    /// Only this table's rows
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Only the rows that it inserted, updated or deleted
    #[arg(long, value_parser = ["insert", "update", "delete"])]
    action: Option<String>,
    /// Only the rows in which it wrote or deleted a value of this column
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Only the rows that this file of a set wrote
    #[arg(long, value_name = "NAME")]
    file: Option<String>,
    /// Print only the first N rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

fn request(client: &Client, id: ImportId, filters: &Filters) -> RequestBuilder {
    client.request(Method::GET, &["imports", &id.to_string(), "changes"]).query(filters)
}

fn summary_request(client: &Client, id: ImportId) -> RequestBuilder {
    client.request(Method::GET, &["imports", &id.to_string(), "changes", "summary"]).timeout(QUICK)
}

pub async fn run(args: ChangesArgs) -> Result<Exit, Failure> {
    let (client, id) = (args.connection.client()?, args.id);
    let terminal = io::stdout().is_terminal();
    let format = args.format.unwrap_or(if terminal && !args.json { Format::Text } else { Format::Ndjson });
    if args.erase {
        client.send(client.request(Method::DELETE, &["imports", &id.to_string(), "journal"])).await?;
        note(&format!("Erased the journal of import {id}."));
    } else if args.summary {
        print_summary(&client, id, format).await?;
    } else if format == Format::Text {
        print_table(client.send(request(&client, id, &args.filters)).await?).await?;
    } else {
        let request = request(&client, id, &args.filters);
        let response =
            client.send(request.query(&[("format", (format == Format::Csv).then_some("csv"))])).await?;
        let reword = |line: &[u8]| Ok(terminal.then(|| escaped_lines(&String::from_utf8_lossy(line))));
        relay(response, "changes", reword).await?;
    }
    Ok(Exit::Done)
}

async fn print_summary(client: &Client, id: ImportId, format: Format) -> Result<(), Failure> {
    if format == Format::Csv {
        return Err(Failure::Usage("--summary has no CSV. Give --format text or ndjson.".into()));
    }
    let json = client.text(summary_request(client, id)).await?;
    if format == Format::Ndjson {
        return output::document(&json);
    }
    in_words(&serde_json::from_str(&json)?).iter().try_for_each(|text| output::line(text))
}

async fn print_table(response: reqwest::Response) -> Result<(), Failure> {
    let (mut grid, mut count) = (Grid::new(usize::MAX), 0);
    let reword = |line: &[u8]| {
        grid.push(line)?;
        count += 1;
        let lines = if count % BATCH == 0 { grid.take_lines() } else { Vec::new() };
        Ok(Some(lines.into_iter().map(|line| line + "\n").collect()))
    };
    relay(response, "changes", reword).await?;
    if count == 0 {
        note("No changes.");
    }
    grid.take_lines().iter().try_for_each(|text| output::line(text))
}

fn in_words(summary: &ChangeSummary) -> Vec<String> {
    let mut lines = Vec::from_iter(summary.tables.is_empty().then(|| "No row changed.".to_owned()));
    for (table, rows) in &summary.tables {
        lines.push(table_in_words(table, [rows.inserted, rows.updated, rows.deleted]));
        lines.extend(rows.columns.iter().map(|(column, values)| {
            let cleared = (values.cleared > 0).then(|| format!(", {} cleared", HumanCount(values.cleared)));
            format!("  {column}: {} changed{}", HumanCount(values.changed), cleared.unwrap_or_default())
        }));
    }
    lines
}

pub fn table_in_words(table: &str, rows: [u64; 3]) -> String {
    let [inserted, updated, deleted] = rows.map(HumanCount);
    format!("{table}: {inserted} inserted, {updated} updated, {deleted} deleted")
}

pub struct Preview {
    /// By table and column.
    pub counts: Vec<String>,
    /// The first few changes, old beside new.
    pub first: Vec<String>,
}

/// None if there are no changes, or if they are not to be had.
pub async fn preview(client: &Client, id: ImportId) -> Option<Preview> {
    let summary = client.text(summary_request(client, id)).await;
    let summary: ChangeSummary = unless_failed(summary.and_then(|json| Ok(serde_json::from_str(&json)?)))?;
    let sum = |count: fn(&TableChanges) -> u64| summary.tables.values().map(count).sum::<u64>();
    let total = Some(sum(TableChanges::rows)).filter(|&total| total > 0)?;
    // A file's first lines may all be inserts, and it is the rest that people fear.
    let counts =
        [("update", sum(|t| t.updated)), ("delete", sum(|t| t.deleted)), ("insert", sum(|t| t.inserted))];
    let first_of = |(action, count): (&str, u64)| {
        let limit = Some(count.min(FIRST_OF_EACH));
        (count > 0).then(|| Filters { action: Some(action.to_owned()), limit, ..Filters::default() })
    };
    let asked = if total > ALL_UP_TO {
        counts.into_iter().filter_map(first_of).collect()
    } else {
        vec![Filters::default()]
    };

    let (mut grid, mut more) = (Grid::new(3), total);
    for filters in asked {
        let text = client.text(request(client, id, &filters).timeout(QUICK)).await;
        let pushed = text.and_then(|text| {
            text.lines()
                .try_for_each(|line| grid.push(line.as_bytes()).map(|()| more = more.saturating_sub(1)))
        });
        unless_failed(pushed);
    }
    let rest = (more > 0).then(|| format!("{} more. See them all: longshore changes {id}", HumanCount(more)));
    Some(Preview { counts: in_words(&summary), first: grid.take_lines().into_iter().chain(rest).collect() })
}

/// The outcome is known by now, and failing to show changes must not change the exit code.
fn unless_failed<T>(outcome: Result<T, Failure>) -> Option<T> {
    match &outcome {
        // The caller may not read them, there is no journal, or the server is older.
        Err(Failure::Refused(problem)) if matches!(problem.status, 403 | 404 | 409) => {}
        Err(failure) => note(&format!("warning: The changes could not be read. {failure}")),
        Ok(_) => {}
    }
    outcome.ok()
}
