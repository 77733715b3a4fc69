//! Opening a file, finding its format and header, and cutting its first records.

use model::chunk::Chunk;
use model::layout::{Layout, Sheet};
use model::limits::Limits;
use model::options::{Format, Options};

use crate::cut::scanner::{Scanner, Syntax};
use crate::open::sniff;
use crate::open::source::Source;
use crate::sheet::{self, Evidence};
use crate::workbook::{self, Workbook};
use crate::{Cutter, Input, ReadError};

const SAMPLE_RECORDS: u32 = 1000;

/// A file's first records, and as much of its layout as needs no plan.
pub struct Sample {
    pub layout: Layout,
    pub chunk: Chunk,
    /// The file has no other record.
    pub is_whole: bool,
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
        if options.format != Some(Format::Csv) {
            sniff::refuse_markup(source.rest())?;
        }
        if workbook::claims(&source, options) {
            let workbook = Workbook::open(source, options, limits)?;
            let sheet = workbook.survey(evidence, options)?;
            return Self::cut(workbook.records(&sheet, options)?, Layout::Csv(sheet));
        }
        options.sheet = None;
        source.skip(crate::open::source::is_break)?;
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
        let is_whole = cutter.is_spent();
        cutter.into_source().into_input().refuse_bomb()?;
        Ok(Self { layout, chunk: chunk.unwrap_or_default(), is_whole })
    }
}
