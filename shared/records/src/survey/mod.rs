//! Settles a file's layout from its first records.

mod outline;
mod returned;
mod sample;
mod settle;

use model::Notice;
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::{Download, Layout, Sheet};
use model::limits::{CHUNK_BYTES, Limits};
use model::options::Options;
use model::plan::{Fill, Plan};

use crate::cut::framing::Pieces;
use crate::repair::Members;
use crate::repair::lines::Line;
use crate::sheet::Evidence;
use crate::stage::fields::offer_maps;
use crate::{Input, ReadError, sheet};
pub use outline::{Outline, outline};
pub use returned::options_for_rejects;
use sample::{SAMPLE_RECORDS, Sample};

#[derive(Debug)]
pub struct Survey {
    pub layout: Layout,
    pub supplied: Supplied,
    /// For the plan.
    pub download: Option<Download>,
    /// The file holds rejects, so a row that it lacks may well have been in the original.
    pub is_partial: bool,
}

/// Reads a bounded start of the file, and writes what it worked out into `options`.
pub fn survey(
    input: Input,
    filename: Option<&str>,
    plan: &Plan,
    options: &mut Options,
    limits: &Limits,
) -> Result<Survey, ReadError> {
    let evidence = Evidence { is_known: &sheet::known_names(plan), is_draft: false };
    let Sample { mut layout, chunk } = Sample::take(input, filename, evidence, options, limits)?;
    let rows: Vec<_> = Pieces::of(&chunk, &layout).into_iter().flatten().collect();
    let mut plan = plan.clone();
    match &mut layout {
        Layout::Csv(sheet) => sheet::bind(sheet, &rows, &plan, options)?,
        Layout::Ndjson | Layout::Json => plan.download = returned::download(&rows, &plan, options, limits)?,
    }
    let is_partial = returned::is_partial(&rows, &plan, &layout)?;
    let supplied = match (&layout, &plan.download) {
        (Layout::Csv(sheet), _) | (_, Some(Download::Rows(sheet))) => supplied_by_sheet(sheet),
        (json, _) => supplied_by_json(&chunk, &plan, json, options)?,
    };
    let is_whole = chunk.records < SAMPLE_RECORDS && chunk.bytes.len() < CHUNK_BYTES;
    let note = returned::note(&rows, &plan, &layout, options)?;
    let unsure = settle::conventions(&chunk, is_whole, note, &plan, &layout, options)?;
    if let (Layout::Csv(sheet), _) | (_, Some(Download::Rows(sheet))) = (&mut layout, &mut plan.download)
        && is_partial
    {
        sheet.unsure_decimals = unsure;
    }
    Ok(Survey { layout, supplied, download: plan.download, is_partial })
}

fn supplied_by_sheet(sheet: &Sheet) -> Supplied {
    sheet.nodes.iter().map(|draw| draw.bindings.iter().map(|binding| binding.column).collect()).collect()
}

fn supplied_by_json(
    sample: &Chunk,
    plan: &Plan,
    layout: &Layout,
    options: &Options,
) -> Result<Supplied, ReadError> {
    if plan.nodes.iter().any(|node| !node.group_by.is_empty()) {
        let message = "The target has group_by, which groups the rows of a CSV file, but this file is JSON. \
                       Send CSV, or nest the children in arrays and use a target without group_by.";
        return Err(ReadError::file("group_by_needs_csv", message));
    }
    crate::json::shape::refuse_table(sample, layout, plan)?;
    let parsed = crate::parse(sample, plan, layout, options)?;
    let mut supplied = Supplied::new();
    for (node, rows) in plan.nodes.iter().zip(&parsed.batch.nodes) {
        let fields = node.columns_where(|fill| matches!(fill, Fill::Field(_))).into_iter();
        supplied.push(fields.filter(|&c| rows.columns[c].iter().any(|cell| cell != Cell::Absent)).collect());
    }
    // With no field to go by, no key is chosen, and whatever landed would be appended without a warning.
    let some_may_land =
        options.ignores_unknown() || sample.records == SAMPLE_RECORDS || sample.bytes.len() >= CHUNK_BYTES;
    if sample.records > 0 && some_may_land && supplied.iter().all(|columns| columns.is_empty()) {
        let first = parsed.rejects.first().map(|reject| format!(" {}", reject.message)).unwrap_or_default();
        let message = format!(
            "No field of the first records matches a column of {}. Check the file and the table, \
             or name each column's field with map.COLUMN.{first}",
            plan.root().table.name
        );
        let fields = first_fields(sample, plan, layout);
        let fields: Vec<_> = fields.iter().map(String::as_str).collect();
        return Err(offer_maps(Notice::new("no_matching_columns", message), plan.root(), &[], &fields).into());
    }
    Ok(supplied)
}

/// The names in the first of these JSON records.
fn first_fields(sample: &Chunk, plan: &Plan, layout: &Layout) -> Vec<String> {
    let mut first = Pieces::of(sample, layout).into_iter().flatten().next().map(|record| record.text);
    if plan.download.is_some() {
        first = first.and_then(|line| Line::lenient(line).record).map(|record| record.get());
    }
    let object = first.and_then(|record| serde_json::from_str(record).ok());
    object.into_iter().flat_map(|Members(fields)| fields).map(|(name, _)| name).collect()
}
