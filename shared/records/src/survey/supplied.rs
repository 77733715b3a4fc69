//! Which columns a file has fields for.

use model::Notice;
use model::batch::{Batch, Rows};
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::{Layout, Sheet};
use model::limits::ChunkRows;
use model::options::Options;
use model::plan::{Fill, Node, Plan};

use crate::ReadError;
use crate::cut::framing::Pieces;
use crate::repair::Members;
use crate::repair::lines::Line;
use crate::stage::fields::offer_maps;

fn fields(node: &Node) -> Vec<usize> {
    node.columns_where(|fill| matches!(fill, Fill::Field(_)))
}

/// For a file that may fill any column.
pub fn chunk_rows_at_worst(plan: &Plan) -> ChunkRows {
    ChunkRows::of(plan.nodes.iter().map(|node| fields(node).len()))
}

/// Adds those of the `wanted` columns that a chunk of JSON has fields for.
pub fn note_supplied(
    chunk: &Chunk,
    plan: &Plan,
    (layout, options): (&Layout, &Options),
    wanted: &Supplied,
    supplied: &mut Supplied,
) -> Result<(), Notice> {
    // The other fields are passed over unread. One that a `from` names must stay, or it would match by its name.
    let mut plan = plan.clone();
    for (node, wanted) in plan.nodes.iter_mut().zip(wanted) {
        for (_, fill) in node.fills.iter_mut().enumerate().filter(|(column, _)| !wanted.contains(column)) {
            if matches!(fill, Fill::Field(field) if field.from.is_none()) {
                *fill = Fill::Generated;
            }
        }
    }
    let found = in_batch(&plan, &crate::parse(chunk, &plan, layout, options)?.batch);
    supplied.iter_mut().zip(found).for_each(|(supplied, found)| supplied.extend(found));
    Ok(())
}

fn in_batch(plan: &Plan, batch: &Batch) -> Supplied {
    let given = |(node, rows): (&Node, &Rows)| {
        let is_given = |&column: &usize| rows.columns[column].iter().any(|cell| cell != Cell::Absent);
        fields(node).into_iter().filter(is_given).collect()
    };
    plan.nodes.iter().zip(&batch.nodes).map(given).collect()
}

pub fn by_sheet(sheet: &Sheet) -> Supplied {
    sheet.nodes.iter().map(|draw| draw.bindings.iter().map(|binding| binding.column).collect()).collect()
}

pub fn by_json(
    sample: &Chunk,
    is_whole: bool,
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
    let supplied = in_batch(plan, &parsed.batch);
    // With no field to go by, no key is chosen, and whatever landed would be appended without a warning.
    let some_may_land = options.ignores_unknown() || !is_whole;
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
