//! Reads files: finds their layout, cuts chunks and parses values.
//!
//! [`survey`] settles the layout from a file's start, a [`Cutter`] cuts it on record boundaries, and
//! [`parse`] turns any one chunk into typed rows.

mod cutter;
mod error;
mod excerpt;
mod fields;
mod framing;
mod json;
mod outline;
mod repair;
mod scanner;
mod settle;
mod sheet;
mod sniff;
mod source;
mod stage;
mod survey;
mod unpack;
mod value;
mod workbook;

use model::Notice;
use model::chunk::Chunk;
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;

pub use cutter::Cutter;
pub use error::ReadError;
pub use excerpt::{Excerpt, excerpts};
pub use outline::{Outline, outline};
pub use repair::RejectSheet;
pub use stage::Parsed;
pub use survey::{Survey, survey};
pub use value::staged_form;

pub type Input = Box<dyn std::io::Read + Send>;

/// Turns a chunk into rows. Every record has a row of the root, rejected or not.
pub fn parse(chunk: &Chunk, plan: &Plan, layout: &Layout, options: &Options) -> Result<Parsed, Notice> {
    let damaged = || {
        let message = format!("Chunk {} is not as it was cut. Import the file again.", chunk.number);
        Notice::new("damaged_chunk", message)
    };
    let mut stage = stage::Stage::new(plan, layout, options, chunk.first_index)?;
    read_into(&mut stage, chunk, layout, options);
    let parsed = stage.finish();
    if parsed.batch.records.len() == chunk.records as usize { Ok(parsed) } else { Err(damaged()) }
}

/// A chunk that no cutter wrote gives no record.
fn read_into(stage: &mut stage::Stage<'_>, chunk: &Chunk, layout: &Layout, options: &Options) {
    let Some(pieces) = framing::Pieces::of(chunk, layout) else { return };
    match layout {
        Layout::Csv(sheet) => sheet::parse(pieces, sheet, stage),
        Layout::Ndjson | Layout::Json => json::parse(pieces, options, stage),
    }
}
