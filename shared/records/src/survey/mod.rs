//! Settles a file's layout from its first records.

mod outline;
mod returned;
mod sample;
mod settle;
mod supplied;

use model::key::Supplied;
use model::layout::{Download, Layout};
use model::limits::{ChunkRows, Limits};
use model::options::{Format, Options};
use model::plan::Plan;

use crate::cut::framing::Pieces;
use crate::sheet::Evidence;
use crate::{Input, ReadError, json, sheet};
pub use outline::{Outline, outline};
pub use returned::options_for_rejects;
use sample::Sample;
pub use supplied::note_supplied;

#[derive(Debug)]
pub struct Survey {
    pub layout: Layout,
    pub supplied: Supplied,
    /// Later records may have fields that the first ones lack: see [`note_supplied`].
    pub may_supply_more: bool,
    /// With what is settled along with the layout.
    pub plan: Plan,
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
    let is_told_ndjson = options.format == Some(Format::Ndjson);
    let evidence = Evidence { is_known: &sheet::known_names(plan), is_draft: false };
    let limits = &Limits { chunk_rows: Some(supplied::chunk_rows_at_worst(plan)), ..*limits };
    let Sample { mut layout, chunk, is_whole } = Sample::take(input, filename, evidence, options, limits)?;
    let rows: Vec<_> = Pieces::of(&chunk, &layout).into_iter().flatten().collect();
    let mut plan = Plan { chunk_rows: limits.chunk_rows, ..plan.clone() };
    match &mut layout {
        Layout::Csv(sheet) => sheet::bind(sheet, &rows, &plan, options)?,
        Layout::Ndjson | Layout::Json => plan.download = returned::download(&rows, &plan, options, limits)?,
    }
    let is_partial = returned::is_partial(&rows, &plan, &layout)?;
    if !is_told_ndjson && !matches!(plan.download, Some(Download::Rows(_))) {
        json::shape::refuse_table(&chunk, &layout, &plan, filename)?;
    }
    let (supplied, may_supply_more) = match (&layout, &plan.download) {
        (Layout::Csv(sheet), _) | (_, Some(Download::Rows(sheet))) => (supplied::by_sheet(sheet), false),
        (json, _) => (supplied::by_json(&chunk, is_whole, &plan, json, options)?, !is_whole),
    };
    if !may_supply_more {
        plan.chunk_rows = Some(ChunkRows::of(supplied.iter().map(|columns| columns.len())));
    }
    let note = returned::note(&rows, &plan, &layout, options)?;
    let settled = settle::conventions(&chunk, is_whole, note, &plan, &layout, options)?;
    plan.presumes_decimal = settled.is_presumed;
    if let (Layout::Csv(sheet), _) | (_, Some(Download::Rows(sheet))) = (&mut layout, &mut plan.download)
        && is_partial
    {
        sheet.unsure_decimals = settled.unsure;
    }
    Ok(Survey { layout, supplied, may_supply_more, plan, is_partial })
}
