//! Detects a file's layout from its first records.

mod conventions;

use std::collections::HashSet;

use model::chunk::Chunk;
use model::limits::{CHUNK_BYTES, ChunkRows, Limits};
use model::names::fold;
use model::options::Options;
use model::plan::{Node, Plan};

pub use self::conventions::Unsettled;
use crate::error::ReadError;
use crate::fields::known_names;
use crate::formats;
use crate::open::{Input, TextWindow};
use crate::preview::FirstRecords;
use crate::reader::{Detected, Evidence, Outline, Sample};

const SAMPLE_RECORDS: u32 = 1000;

/// Reads a bounded start of the file, and writes what it worked out into `options`.
pub fn detect(
    input: Input,
    filename: Option<&str>,
    plan: &Plan,
    options: &mut Options,
    limits: &Limits,
) -> Result<Unsettled, ReadError> {
    let evidence = Evidence { filename, is_known: &known_names(plan), plan: Some(plan), is_draft: false };
    // Until its fields are known, the file may fill any column.
    let most_fields = |node: &Node| node.field_slots().count();
    let limits = &Limits { chunk_rows: Some(ChunkRows::of(plan.nodes.iter().map(most_fields))), ..*limits };
    let sample = take_sample(input, evidence, options, limits)?;
    let mut found = Detected {
        layout: sample.layout.clone(),
        first: sample.chunk.clone(),
        supplied: Vec::new(),
        may_supply_more: false,
        plan: Plan {
            chunk_rows: limits.chunk_rows,
            chunk_bytes: Some(CHUNK_BYTES),
            presumes_decimal: false,
            ..plan.clone()
        },
        is_partial: false,
    };
    let note = formats::reader(&sample.layout).bind(&sample, &mut found, options)?;
    if !found.may_supply_more {
        found.plan.chunk_rows = Some(ChunkRows::of(found.supplied.iter().map(|columns| columns.len())));
    }
    Ok(Unsettled::new(&sample, note, found, options)?)
}

/// The names of the table's `columns` help to find the header.
pub fn outline(
    input: Input,
    filename: Option<&str>,
    sheet: Option<String>,
    columns: &[String],
) -> Result<Outline, ReadError> {
    let columns: HashSet<_> = columns.iter().map(|name| fold(name)).collect();
    let evidence =
        Evidence { filename, is_known: &|name| columns.contains(&fold(name)), plan: None, is_draft: true };
    let sample =
        take_sample(input, evidence, &mut Options { sheet, ..Options::default() }, &Limits::default())?;
    Ok(formats::reader(&sample.layout).outline(&sample.chunk))
}

/// Those of a file that [`detect`] has refused, if it can be read at all. With `guesses`, a doubt about the header or the
/// sheet is no error.
pub fn first_records(
    input: Input,
    filename: Option<&str>,
    plan: &Plan,
    (options, guesses): (&mut Options, bool),
    limits: &Limits,
) -> Result<FirstRecords, ReadError> {
    let evidence = Evidence { filename, is_known: &known_names(plan), plan: None, is_draft: guesses };
    let Sample { layout, chunk, .. } = take_sample(input, evidence, options, limits)?;
    Ok(FirstRecords { layout, chunk })
}

/// Those of a workbook that are visible and not empty.
pub fn sheets(input: Input, limits: &Limits) -> Result<Vec<String>, ReadError> {
    formats::sheets(TextWindow::open(input, &Options::default(), limits)?)
}

/// The options without those that describe the original's shape, if any is given and the file holds rejects.
/// Rejects that have come back need not have that shape.
pub fn options_for_rejects(
    mut open: impl FnMut() -> std::io::Result<Input>,
    plan: &Plan,
    given: &Options,
    limits: &Limits,
) -> Result<Option<Options>, ReadError> {
    let shapeless = Options {
        format: None,
        delimiter: None,
        header_row: None,
        sheet: None,
        field_names: None,
        footer_rows: None,
        short_rows: None,
        ..given.clone()
    };
    let plain = Options { encoding: None, ..shapeless.clone() };
    if plain == *given {
        return Ok(None);
    }
    // As downloaded it is UTF-8, but a spreadsheet may have saved it in the encoding that is given.
    let as_utf8 = rejects_in(open()?, plan, &plain, limits)?;
    let could_be_either = |sample: &Sample| sample.layout.sheet().is_some() && sample.chunk.bytes.is_ascii();
    if given.encoding.is_some()
        && as_utf8.as_ref().is_none_or(could_be_either)
        && rejects_in(open()?, plan, &shapeless, limits)?.is_some()
    {
        return Ok((shapeless != *given).then_some(shapeless));
    }
    Ok(as_utf8.map(|_| plain))
}

/// The first records, if they can be read with these options and are rejects.
fn rejects_in(
    input: Input,
    plan: &Plan,
    options: &Options,
    limits: &Limits,
) -> Result<Option<Sample>, ReadError> {
    let evidence =
        Evidence { filename: None, is_known: &known_names(plan), plan: Some(plan), is_draft: false };
    let holds_rejects = |sample: &Sample| formats::reader(&sample.layout).holds_rejects(&sample.chunk, plan);
    match take_sample(input, evidence, &mut options.clone(), limits) {
        Err(ReadError::File(_)) => Ok(None),
        sample => Ok(Some(sample?).filter(holds_rejects)),
    }
}

/// Opens a file, finds its format and header, and cuts its first records.
fn take_sample(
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
