//! From a chunk to typed rows: its format's reader walks the records, and hands each value to a [`Stage`].

mod builder;
pub mod fields;

use model::Notice;
use model::chunk::Chunk;
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;

use crate::cut::framing::Pieces;
use crate::{json, repair, sheet};
pub use builder::{At, Parsed, Stage};

/// Turns a chunk into rows. Every record has a row of the root, rejected or not.
pub fn parse(chunk: &Chunk, plan: &Plan, layout: &Layout, options: &Options) -> Result<Parsed, Notice> {
    let damaged = || {
        let message = format!("Chunk {} is not as it was cut. Import the file again.", chunk.number);
        Notice::new("damaged_chunk", message)
    };
    let mut stage = Stage::new(plan, layout, options, chunk.first_index)?;
    read_into(&mut stage, chunk, layout, options);
    let parsed = stage.finish();
    if parsed.batch.records.len() == chunk.records as usize { Ok(parsed) } else { Err(damaged()) }
}

/// A chunk that no cutter wrote gives no record.
pub fn read_into(stage: &mut Stage<'_>, chunk: &Chunk, layout: &Layout, options: &Options) {
    let Some(pieces) = Pieces::of(chunk, layout) else { return };
    match (layout, &stage.plan.download) {
        (Layout::Csv(sheet), _) => sheet::parse(pieces, sheet, stage),
        (Layout::Ndjson | Layout::Json, None) => json::parse(pieces, options, stage),
        (_, Some(download)) => repair::lines::parse(pieces, download, options, stage),
    }
}
