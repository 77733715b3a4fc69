//! Settles a file's layout from its first records.

use indexmap::IndexMap;
use model::Notice;
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::{Layout, Sheet};
use model::limits::{CHUNK_BYTES, Limits};
use model::options::{Format, Options};
use model::plan::{Fill, Plan};
use serde::de::IgnoredAny;

use crate::fields::offer_maps;
use crate::framing::Pieces;
use crate::scanner::{Scanner, Syntax};
use crate::sheet::Evidence;
use crate::source::Source;
use crate::workbook::{self, Workbook};
use crate::{Cutter, Input, ReadError, sheet, sniff};

const SAMPLE_RECORDS: u32 = 1000;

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
    crate::settle::conventions(&chunk, is_whole, plan, &layout, options)?;
    Ok(Survey { layout, supplied })
}

/// A file's first records, and as much of its layout as needs no plan.
pub(crate) struct Sample {
    pub layout: Layout,
    pub chunk: Chunk,
}

impl Sample {
    pub fn take(
        input: Input,
        filename: Option<&str>,
        evidence: Evidence<'_>,
        options: &mut Options,
        limits: &Limits,
    ) -> Result<Self, ReadError> {
        let mut source = Source::open(input, options, limits)?;
        if workbook::claims(&source, options) {
            let workbook = Workbook::open(source, options, limits)?;
            let sheet = workbook.survey(evidence, options)?;
            return Self::cut(workbook.records(&sheet, options)?, Layout::Csv(sheet));
        }
        options.sheet = None;
        source.skip(crate::source::is_break)?;
        let mut layout = match options.format.unwrap_or_else(|| sniff::format(source.rest(), filename)) {
            Format::Csv | Format::Xlsx => {
                let delimiter = sheet::locate(&mut source, options, evidence)?;
                Layout::Csv(Sheet { delimiter, ..Sheet::default() })
            }
            Format::Ndjson => Layout::Ndjson,
            Format::Json => Layout::Json,
        };
        if layout == Layout::Ndjson && source.rest().lines().next().is_some_and(|line| line.trim() == "{") {
            let message = "The file is a JSON object spread over several lines. Send an array of records, \
                           or one record on each line.";
            return Err(ReadError::file("invalid_json", message));
        }
        options.format = Some(layout.format());
        options.encoding = Some(source.encoding().to_owned());
        let mut scanner = Scanner::new(source, Syntax::of(&layout), limits);
        if let Layout::Csv(sheet) = &mut layout {
            sheet::read_header(&mut scanner, sheet)?;
            sheet::settle_header_row(sheet, options)?;
            options.delimiter = Some(sheet.delimiter.into());
        }
        Self::cut(scanner, layout)
    }

    fn cut(scanner: Scanner, layout: Layout) -> Result<Self, ReadError> {
        let mut cutter = Cutter::from_first_record(scanner, &layout, SAMPLE_RECORDS);
        let chunk = cutter.next().transpose()?;
        cutter.into_source().into_input().refuse_bomb()?;
        Ok(Self { layout, chunk: chunk.unwrap_or_default() })
    }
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
