//! A file as chunks and a chunk as typed rows, each through the reader of its format.

use model::Notice;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::Layout;
use model::limits::Limits;
use model::options::Options;
use model::plan::{Fill, Plan};

use crate::cut::Cut;
use crate::error::ReadError;
use crate::fields::{Parsed, Stage};
use crate::formats;
use crate::open::{Input, TextWindow};

/// The same file, layout and options always give the same chunks. Nothing follows an error.
pub struct Cutter {
    rest: Option<Box<dyn Cut>>,
    chunk_records: u32,
    number: u32,
    index: u64,
}

impl Cutter {
    /// `input` is the file from its start.
    pub fn new(input: Input, layout: &Layout, options: &Options, limits: &Limits) -> Result<Self, ReadError> {
        let records = formats::reader(layout).cut(TextWindow::open(input, options, limits)?, options)?;
        Ok(Self { rest: Some(records), chunk_records: options.chunk_records(), number: 0, index: 1 })
    }
}

impl Iterator for Cutter {
    type Item = Result<Chunk, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut chunk = Chunk { number: self.number, first_index: self.index, ..Chunk::default() };
        let has_more = self.rest.as_mut()?.fill(&mut chunk, self.chunk_records);
        self.rest.take_if(|_| !matches!(has_more, Ok(true)));
        self.number += 1;
        self.index += u64::from(chunk.records);
        has_more.map(|_| (chunk.records > 0).then_some(chunk)).transpose()
    }
}

/// Turns a chunk into rows. Every record has a row of the root, rejected or not.
pub fn parse(chunk: &Chunk, plan: &Plan, layout: &Layout, options: &Options) -> Result<Parsed, Notice> {
    let mut stage = Stage::new(plan, layout, options, chunk.first_index)?;
    formats::reader(layout).read(chunk, options, &mut stage);
    stage.finish(chunk)
}

/// Adds those of the `wanted` columns that a chunk has fields for.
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
    let found = parse(chunk, &plan, layout, options)?.supplied(&plan);
    supplied.iter_mut().zip(found).for_each(|(supplied, found)| supplied.extend(found));
    Ok(())
}
