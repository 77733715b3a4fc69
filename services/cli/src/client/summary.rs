//! An import in words.

use std::io::{self, IsTerminal};

use indicatif::HumanCount;
use model::names::shown;
use model::options::Format;
use model::tally::{Counts, MOST_DROPPED, TableCounts};
use model::{Code, Import, Status};

use super::api::{Answer, Client};
use super::failure::Failure;
use super::output::{self, line, note};
use super::{changes, meter, rejects};

const FIRST_REJECTS: usize = 5;
const MOST_FILES: usize = 40;

pub async fn print(client: &Client, answer: &Answer, json: bool) -> Result<(), Failure> {
    let import = &answer.import;
    if json {
        output::document(&answer.json)?;
    } else {
        lines(client, import, io::stdout().is_terminal()).await.iter().try_for_each(|text| line(text))?;
    }
    print_notices(import);
    how_to_undo(import).filter(|_| !json).map_or(Ok(()), |text| line(&text))
}

pub fn print_notices(import: &Import) {
    for warning in &import.warnings {
        note(&format!("warning: {}", warning.message));
    }
    if let Some(error) = &import.error {
        note(&format!("error: {}", error.message));
    }
}

/// Not yet escaped. Only a terminal is shown a dry run's changes, as a log would keep the table's values.
pub async fn lines(client: &Client, import: &Import, is_for_terminal: bool) -> Vec<String> {
    let (is_dry_run, has_ended) = (import.options.is_dry_run(), import.status.has_ended());
    let mut lines = vec![heading(import)];
    lines.extend(import.waiting.iter().map(|waiting| format!("  waiting: {}", waiting.message)));
    if import.removal_of.is_none() {
        lines.push(format!("  {}", counts(&import.counts)));
    }
    lines.extend(reading(import));
    lines.extend(files(import));
    let has_preview = is_for_terminal && is_dry_run && has_ended;
    let preview = if has_preview { changes::preview(client, import.id).await } else { None };
    if let Some(preview) = &preview {
        lines.extend(preview.counts.iter().map(|text| format!("  {text}")));
    } else if import.tables.len() > 1 || import.tables.values().any(|rows| rows.deleted > 0) {
        // Deleted rows are not records, so only a table's line can show them.
        lines.extend(import.tables.iter().map(|(table, rows)| {
            format!("  {}", changes::table_in_words(table, [rows.inserted, rows.updated, rows.deleted]))
        }));
    }
    lines.extend(import.lookups.iter().map(|(lookup, names)| {
        let [matched, created] = [names.matched, names.created].map(HumanCount);
        let missing = (names.missing > 0).then(|| format!(", {} missing", HumanCount(names.missing)));
        format!("  lookup {lookup}: {matched} matched, {created} created{}", missing.unwrap_or_default())
    }));
    if is_dry_run {
        lines.push("  This is a dry run: nothing is kept.".into());
    }
    if let Some(preview) = preview {
        lines.push("Changes:".into());
        lines.extend(preview.first.iter().map(|text| format!("  {text}")));
    }
    if import.counts.rejected > 0 && has_ended {
        lines.extend(first_rejects(client, import).await);
    }
    lines
}

fn heading(import: &Import) -> String {
    let Import { id, status, target, .. } = import;
    let what = match (import.options.is_dry_run(), import.removal_of, import.undo_of) {
        (false, Some(_), _) => format!("Removal {id} from"),
        (false, _, Some(_)) => format!("Undo {id} in"),
        (false, ..) => format!("Import {id} into"),
        (true, Some(_), _) => format!("Dry run {id} of a removal from"),
        (true, _, Some(_)) => format!("Dry run {id} of an undo in"),
        (true, ..) => format!("Dry run {id} into"),
    };
    match import.finished_at.map(|end| end.duration_since(import.created_at).as_secs_f64()) {
        Some(seconds) => format!("{what} {target}: {status} in {seconds:.1} s"),
        None => format!("{what} {target}: {status}, {}", meter::position(import)),
    }
}

/// What was left out of the file.
fn reading(import: &Import) -> Vec<String> {
    let is_cut_short =
        import.status.has_ended() && import.progress.total.is_none() && import.counts.records > 0;
    let dropped: Vec<_> = import.dropped_fields.iter().map(|field| shown(field)).collect();
    let more = if dropped.len() == MOST_DROPPED { ", and perhaps more" } else { "" };
    let lines = [
        is_cut_short.then(|| {
            "  It stopped before the end of the file, so these counts leave out the rest.".to_owned()
        }),
        import.options.sheet.as_ref().map(|sheet| format!("  sheet: {}", shown(sheet))),
        (!dropped.is_empty()).then(|| format!("  dropped fields: {}{more}", dropped.join(", "))),
    ];
    lines.into_iter().flatten().collect()
}

/// Of a large set, those with rejects come first.
fn files(import: &Import) -> Vec<String> {
    let mut files: Vec<_> = import.files.iter().collect();
    let more = files.len().saturating_sub(MOST_FILES);
    files.sort_by_key(|file| more > 0 && file.counts.rejected == 0);
    let lines = files
        .iter()
        .take(MOST_FILES)
        .map(|file| format!("    {} into {}: {}", file.name, file.target, counts(&file.counts)));
    let rest = (more > 0).then(|| {
        format!(
            "    {} more files. See them all: longshore status {} --json",
            HumanCount(more as u64),
            import.id
        )
    });
    lines.chain(rest).collect()
}

fn how_to_undo(import: &Import) -> Option<String> {
    // A trigger that holds a delete back may have updated the row, which only the journal has.
    let has_written = import.tables.values().any(|rows| *rows != TableCounts::default())
        || import.lookups.values().any(|names| names.created > 0)
        || import.warnings.iter().any(|warning| warning.code == Code::NotDeleted);
    Some(match () {
        () if import.options.is_dry_run() || !import.status.has_ended() => return None,
        () if !has_written => "It wrote no row, so there is nothing to undo.".into(),
        () if import.undoable && import.undo_of.is_some() => {
            format!("To undo this undo: longshore undo {}", import.id)
        }
        () if import.undoable => format!("To undo it: longshore undo {}", import.id),
        () if import.options.journal == Some(false) => "It cannot be undone: it kept no journal.".into(),
        () => "It cannot be undone: it has no journal, or has been undone already.".into(),
    })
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

async fn first_rejects(client: &Client, import: &Import) -> Vec<String> {
    let id = import.id;
    // The outcome is known by now, and failing to list rejects must not change the exit code.
    let first = rejects::first(client, id, FIRST_REJECTS).await.unwrap_or_else(|failure| {
        note(&format!("warning: The rejects could not be read. {failure}"));
        Vec::new()
    });
    let mut lines = vec!["Rejects:".to_owned()];
    lines.extend(first.iter().map(|reject| format!("  {}", rejects::in_words(reject))));
    let more = import.counts.rejected.saturating_sub(first.len() as u64);
    if more > 0 {
        lines.push(format!("  {} more. See them all: longshore rejects {id}", HumanCount(more)));
    }
    lines.push(advice(client, import).await);
    lines
}

/// The rejects alone will do only if the other records have landed.
async fn advice(client: &Client, import: &Import) -> String {
    let Import { id, options, status, .. } = import;
    if let Some(undone) = import.undo_of {
        let again = format!("clear their causes and run longshore undo {undone}");
        return format!("An undo leaves these rows alone. To take them back too, {again}");
    }
    if options.is_dry_run() || *status != Status::Completed {
        return "Fix these in the file itself, and import all of it again: the rejects alone lack its other records.".into();
    }
    if options.is_atomic() && rejects::is_once(client, *id).await.unwrap_or(false) {
        let command = if import.undoable { "undo" } else { "remove" };
        return format!(
            "This target admits one import. To fix these, run longshore {command} {id} and import the whole file again."
        );
    }
    // Not all JSON fits a sheet.
    let format = match options.format {
        _ if !import.files.is_empty() => "zip",
        Some(Format::Json | Format::Ndjson | Format::Parquet) => "ndjson",
        _ => "csv",
    };
    format!("To fix and import again: longshore rejects {id} --format {format} > rejects.{format}")
}
