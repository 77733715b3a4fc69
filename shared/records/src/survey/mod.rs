//! Settles a file's layout from its first records.

mod outline;
mod sample;
mod settle;

use indexmap::IndexMap;
use model::Notice;
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::Layout;
use model::limits::{CHUNK_BYTES, Limits};
use model::options::Options;
use model::plan::{Fill, Plan};
use serde::de::IgnoredAny;

use crate::cut::framing::Pieces;
use crate::sheet::Evidence;
use crate::stage::fields::offer_maps;
use crate::{Input, ReadError, sheet};
pub use outline::{Outline, outline};
use sample::{SAMPLE_RECORDS, Sample};

#[derive(Debug)]
pub struct Survey {
    pub layout: Layout,
    pub supplied: Supplied,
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
    let supplied = match &mut layout {
        Layout::Csv(sheet) => {
            sheet::bind(sheet, &rows, plan, options)?;
            sheet.nodes.iter().map(|draw| draw.bindings.iter().map(|b| b.column).collect()).collect()
        }
        json => supplied_by_json(&chunk, plan, json, options)?,
    };
    let is_whole = chunk.records < SAMPLE_RECORDS && chunk.bytes.len() < CHUNK_BYTES;
    settle::conventions(&chunk, is_whole, plan, &layout, options)?;
    Ok(Survey { layout, supplied })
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
        let fields = first_fields(sample, layout);
        let fields: Vec<_> = fields.iter().map(String::as_str).collect();
        return Err(offer_maps(Notice::new("no_matching_columns", message), plan.root(), &[], &fields).into());
    }
    Ok(supplied)
}

/// The names in the first of these JSON records.
fn first_fields(sample: &Chunk, layout: &Layout) -> Vec<String> {
    let first = Pieces::of(sample, layout).into_iter().flatten().next();
    let object = first.and_then(|record| serde_json::from_str(record.text).ok());
    object.into_iter().flat_map(IndexMap::<String, IgnoredAny>::into_keys).collect()
}
