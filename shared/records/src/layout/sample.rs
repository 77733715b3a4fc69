//! Opening a file, finding its format and header, and cutting its first records.

use model::chunk::Chunk;
use model::limits::Limits;
use model::options::Options;

use crate::error::ReadError;
use crate::formats;
use crate::open::{Input, TextWindow};
use crate::reader::{Evidence, Sample};

const SAMPLE_RECORDS: u32 = 1000;

pub fn take(
    input: Input,
    evidence: Evidence<'_>,
    options: &mut Options,
    limits: &Limits,
) -> Result<Sample, ReadError> {
    let file = TextWindow::open(input, options, limits)?;
    let (layout, mut records) = formats::detect(file, evidence, options)?;
    let is_format_given = options.format.replace(layout.format()).is_some();
    let mut chunk = Chunk { first_index: 1, ..Chunk::default() };
    let is_all = !records.fill(&mut chunk, SAMPLE_RECORDS)?;
    records.refuse_bomb()?;
    let filename = evidence.filename.map(str::to_owned);
    Ok(Sample { layout, chunk, is_all, filename, is_format_given, limits: *limits })
}
