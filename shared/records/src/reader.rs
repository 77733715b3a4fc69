//! What every format does. The steps reach a format only through [`FormatReader`], and once for a chunk.

use model::Notice;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::Layout;
use model::limits::Limits;
use model::options::Options;
use model::plan::Plan;

use crate::cut::Cut;
use crate::error::ReadError;
use crate::excerpt::Excerpt;
use crate::fields::Stage;
use crate::open::TextWindow;
use crate::repair::{Column, Note, Reading, RejectLine, RejectRow};

/// Reads a file whose layout has been detected. `indexes` are those of a chunk's records, and rise.
pub trait FormatReader {
    fn outline(&self, sample: &Chunk) -> Outline;

    /// Of rejects that have come back, it has only their own records' fields.
    fn excerpt(&self, sample: &Chunk, plan: &Plan) -> Excerpt;

    /// Whether the first records are rejects that have come back.
    fn holds_rejects(&self, sample: &Chunk, plan: &Plan) -> bool;

    /// Matches the first records with the plan in `found`, and completes it. Gives what they say, if they are
    /// rejects, of how their original was read.
    fn bind(&self, sample: &Sample, found: &mut Detected, options: &Options) -> Result<Note, ReadError>;

    /// The records of a file that has just been opened.
    fn cut(&self, file: TextWindow, options: &Options) -> Result<Box<dyn Cut>, ReadError>;

    /// Hands the chunk's fields to the stage. Bytes that no cutter wrote give no record.
    fn read(&self, chunk: &Chunk, options: &Options, stage: &mut Stage<'_>);

    /// One for each index, even if the chunk lacks its record.
    fn reject_lines(&self, chunk: &Chunk, indexes: &[u64], reading: &Reading) -> Vec<RejectLine>;

    fn reject_rows(&self, reading: &Reading) -> Result<Box<dyn RejectRows>, Notice>;
}

/// A format's records as the rows of a sheet of rejects.
pub trait RejectRows: Send + Sync {
    fn columns(&self) -> &[Column];

    /// The rows of each index: none, if the chunk lacks its record.
    fn rows(&self, chunk: &Chunk, indexes: &[u64]) -> Vec<Vec<RejectRow>>;

    /// Whether the columns are known only once every reject has been shown to `learn`.
    fn lacks_header(&self) -> bool {
        false
    }

    fn learn(&mut self, _chunk: &Chunk, _indexes: &[u64], _limits: &Limits) -> Result<(), Notice> {
        Ok(())
    }
}

/// What tells a file's format, and its header from other rows.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub filename: Option<&'a str>,
    pub is_known: &'a dyn Fn(&str) -> bool,
    /// None for a draft.
    pub plan: Option<&'a Plan>,
    /// A draft is checked by a person, and its file may call the columns anything, so doubt is no error.
    pub is_draft: bool,
}

/// As much of a file's layout as needs no plan, and its records.
pub type Opened = (Layout, Box<dyn Cut>);

/// A file's first records.
pub struct Sample {
    pub layout: Layout,
    pub chunk: Chunk,
    /// The file has no other record.
    pub is_all: bool,
    pub filename: Option<String>,
    pub is_format_given: bool,
    pub limits: Limits,
}

/// What a file's first records say of it.
#[derive(Debug)]
pub struct Detected {
    pub layout: Layout,
    /// Those records.
    pub first: Chunk,
    pub supplied: Supplied,
    /// Later records may have fields that the first ones lack.
    pub may_supply_more: bool,
    /// With what is detected along with the layout.
    pub plan: Plan,
    /// The file holds rejects, so a row that it lacks may well have been in the original.
    pub is_partial: bool,
}

/// The fields of a file's first records, from which a target can be drafted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In the order first seen. An array has the outline of its objects, which is empty if it holds scalars.
    pub fields: Vec<(String, Option<Outline>)>,
}
