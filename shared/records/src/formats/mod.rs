//! The formats, one in each folder but `sheet`, which is what those with rows under a header share.
//!
//! This file is where they are registered: the steps reach a format only through its two functions.

mod delimited;
mod json;
mod parquet;
mod sheet;
mod workbook;

use model::layout::Layout;
use model::options::{Format, Options};

use crate::error::ReadError;
use crate::open::{TextWindow, is_break, refuse_markup};
use crate::reader::{Evidence, FormatReader, Opened};

pub use workbook::sheets;

pub fn reader(layout: &Layout) -> Box<dyn FormatReader + '_> {
    match layout {
        Layout::Csv(sheet) => Box::new(delimited::reader(sheet)),
        Layout::Workbook(sheet) => Box::new(workbook::reader(sheet)),
        Layout::Ndjson => Box::new(json::Json::Lines),
        Layout::Json => Box::new(json::Json::Array),
        Layout::Parquet(layout) => Box::new(parquet::Reader(layout)),
    }
}

/// Finds a file's format and header, and writes what it worked out into `options`.
pub fn detect(
    mut file: TextWindow,
    evidence: Evidence<'_>,
    options: &mut Options,
) -> Result<Opened, ReadError> {
    if parquet::claims(&file, evidence.filename, options) {
        return parquet::detect(file, evidence, options);
    }
    if options.format != Some(Format::Csv) {
        refuse_markup(file.rest())?;
    }
    if workbook::claims(&file, options) {
        return workbook::detect(file, evidence, options);
    }
    // The rest are text.
    file.skip(is_break)?;
    (options.sheet, options.encoding) = (None, Some(file.encoding().to_owned()));
    match json::claims(file.rest(), evidence.filename, options) {
        Some(json) => json::detect(json, file),
        None => delimited::detect(file, evidence, options),
    }
}
