//! The formats, one in each folder but `sheet`, which is what those with rows under a header share.
//!
//! No other module names a format.

mod delimited;
mod json;
mod sheet;
mod workbook;

use model::layout::Layout;
use model::limits::Limits;
use model::options::{Format, Options};

use crate::cut::Cut;
use crate::error::ReadError;
use crate::open::{TextWindow, is_break, refuse_markup};
use crate::reader::{Evidence, FormatReader};

pub fn reader(layout: &Layout) -> Box<dyn FormatReader + '_> {
    match layout {
        Layout::Csv(sheet) => Box::new(delimited::reader(sheet)),
        Layout::Workbook(sheet) => Box::new(workbook::reader(sheet)),
        Layout::Ndjson => Box::new(json::Json::Lines),
        Layout::Json => Box::new(json::Json::Array),
    }
}

/// As much of a file's layout as needs no plan, and its records. What is worked out goes into `options`.
pub fn detect(
    mut file: TextWindow,
    filename: Option<&str>,
    evidence: Evidence<'_>,
    options: &mut Options,
    limits: &Limits,
) -> Result<(Layout, Box<dyn Cut>), ReadError> {
    if options.format != Some(Format::Csv) {
        refuse_markup(file.rest())?;
    }
    if workbook::claims(&file, options) {
        return workbook::detect(file, evidence, options, limits);
    }
    // The rest are text.
    file.skip(is_break)?;
    (options.sheet, options.encoding) = (None, Some(file.encoding().to_owned()));
    match json::claims(file.rest(), filename, options) {
        Some(json) => json::detect(json, file, limits),
        None => delimited::detect(file, evidence, options, limits),
    }
}
