//! An import in words.

use indicatif::HumanCount;
use model::options::Format;
use model::tally::Counts;
use model::{Import, Status};

use super::api::{Answer, Client};
use super::failure::Failure;
use super::output::{self, line, note};
use super::{meter, rejects};

const FIRST_REJECTS: usize = 5;

pub async fn print(client: &Client, answer: &Answer, json: bool) -> Result<(), Failure> {
    let import = &answer.import;
    if json {
        output::document(&answer.json)?;
    } else {
        for text in lines(import) {
            line(&text)?;
        }
        if import.counts.rejected > 0 && import.status.has_ended() {
            print_rejects(client, import).await?;
        }
    }
    for warning in &import.warnings {
        note(&format!("warning: {}", warning.message));
    }
    if let Some(error) = &import.error {
        note(&format!("error: {}", error.message));
    }
    Ok(())
}

fn lines(import: &Import) -> Vec<String> {
    let Import { id, status, target, .. } = import;
    let took = import.finished_at.map(|end| end.duration_since(import.created_at).as_secs_f64());
    let mut lines = vec![match took {
        Some(seconds) => format!("Import {id} into {target}: {status} in {seconds:.1} s"),
        None => format!("Import {id} into {target}: {status}, {}", meter::position(import)),
    }];
    lines.extend(import.waiting.iter().map(|waiting| format!("  waiting: {}", waiting.message)));
    if import.removal_of.is_none() {
        lines.push(format!("  {}", counts(&import.counts)));
    }
    // Deleted rows are not records, so only a table's line can show them.
    if import.tables.len() > 1 || import.tables.values().any(|rows| rows.deleted > 0) {
        lines.extend(import.tables.iter().map(|(table, rows)| {
            let [inserted, updated, deleted] = [rows.inserted, rows.updated, rows.deleted].map(HumanCount);
            format!("  {table}: {inserted} inserted, {updated} updated, {deleted} deleted")
        }));
    }
    lines.extend(import.lookups.iter().map(|(lookup, names)| {
        let [matched, created] = [names.matched, names.created].map(HumanCount);
        let missing = (names.missing > 0).then(|| format!(", {} missing", HumanCount(names.missing)));
        format!("  lookup {lookup}: {matched} matched, {created} created{}", missing.unwrap_or_default())
    }));
    if import.options.is_dry_run() {
        lines.push("  This is a dry run: nothing is kept.".into());
    }
    lines
}

fn counts(counts: &Counts) -> String {
    let outcomes = [
        (counts.inserted, "inserted", true),
        (counts.updated, "updated", true),
        (counts.unchanged, "unchanged", true),
        (counts.skipped, "skipped", false),
        (counts.superseded, "superseded", false),
        (counts.rejected, "rejected", true),
        (counts.unapplied, "unapplied", false),
    ];
    let shown = outcomes.iter().filter(|(count, _, always)| *always || *count > 0);
    let shown: Vec<_> = shown.map(|(count, word, _)| format!("{} {word}", HumanCount(*count))).collect();
    let noun = if counts.records == 1 { "record" } else { "records" };
    format!("{} {noun}: {}", HumanCount(counts.records), shown.join(", "))
}

async fn print_rejects(client: &Client, import: &Import) -> Result<(), Failure> {
    let id = import.id;
    // The outcome is known by now, and failing to list rejects must not change the exit code.
    let first = rejects::first(client, id, FIRST_REJECTS).await.unwrap_or_else(|failure| {
        note(&format!("warning: The rejects could not be read. {failure}"));
        Vec::new()
    });
    line("Rejects:")?;
    for reject in &first {
        line(&format!("  {}", rejects::in_words(reject)))?;
    }
    let more = import.counts.rejected.saturating_sub(first.len() as u64);
    if more > 0 {
        line(&format!("  {} more. See them all: longshore rejects {id}", HumanCount(more)))?;
    }
    line(&advice(client, import).await)
}

/// The rejects alone will do only if the other records have landed.
async fn advice(client: &Client, import: &Import) -> String {
    let Import { id, options, status, .. } = import;
    if options.is_dry_run() || *status != Status::Completed {
        return "Fix these in the file itself, and import all of it again: the rejects alone lack its other records.".into();
    }
    if options.is_atomic() && rejects::is_once(client, *id).await.unwrap_or(false) {
        return format!(
            "This target admits one import. To fix these, run longshore remove {id} and import the whole file again."
        );
    }
    // Not all JSON fits a sheet.
    let format = if matches!(options.format, Some(Format::Json | Format::Ndjson)) { "ndjson" } else { "csv" };
    format!("To fix and import again: longshore rejects {id} --format {format} > rejects.{format}")
}
