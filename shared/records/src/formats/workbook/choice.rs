//! Which sheet of a workbook is meant, and its header.

use std::cmp::Reverse;
use std::sync::Arc;

use calamine::SheetVisible;
use model::layout::Sheet;
use model::names::{nearest_first, shown};
use model::options::Options;
use model::{Code, Notice};

use super::book::Workbook;
use super::field::Cells;
use super::rows;
use crate::error::ReadError;
use crate::formats::sheet::{self, RowScanner};
use crate::open::is_break;
use crate::reader::Evidence;

const NAMES_SHOWN: usize = 50;

/// How well a sheet's header fits the target.
struct Fit<'a> {
    name: &'a str,
    known: usize,
    unknown: usize,
    has_records: bool,
}

pub fn choose<'a>(
    workbook: &'a Arc<Workbook>,
    evidence: Evidence<'_>,
    options: &Options,
) -> Result<&'a str, ReadError> {
    if let Some(wanted) = &options.sheet {
        return named(workbook, wanted);
    }
    let visible: Vec<_> = visible(workbook).collect();
    let mut fits = Vec::new();
    for name in &visible {
        match fit(workbook, name, evidence, options) {
            Ok(fit) => fits.push(fit),
            // A sheet with no header is not meant.
            Err(ReadError::File(notice)) if notice.code != Code::DamagedWorkbook => {}
            Err(error) => return Err(error),
        }
    }
    let most = fits.iter().map(|fit| fit.known).max().unwrap_or(0);
    // A sheet with a misspelt name or fewer columns is a rival. One that only shares an `id` is not.
    fits.retain(|fit| most == 0 || 2 * fit.known > most || (fit.known > 1 && fit.unknown == 0));
    if fits.iter().any(|fit| fit.has_records) {
        fits.retain(|fit| fit.has_records);
    }
    let problem = match (&fits[..], visible.first()) {
        ([only], _) => return Ok(only.name),
        ([first, ..], _) if evidence.is_draft => {
            return Ok(fits.iter().min_by_key(|fit| Reverse((fit.known, fit.unknown))).unwrap_or(first).name);
        }
        // Reading it will say what is wrong.
        ([], Some(first)) => return Ok(first),
        ([], None) => {
            let message =
                "The workbook has no visible sheet of cells. Unhide one, or name it with the option sheet.";
            let hidden = workbook.sheets.iter().map(|sheet| &sheet.name);
            return Err(Notice::new(Code::EmptyFile, message).offer("sheet", hidden).into());
        }
        _ if most == 0 => "No sheet has a header that names a column of the table. The sheets are",
        _ => "Several sheets could be meant:",
    };
    let message =
        format!("{problem} {}. Name one with the option sheet.", list(fits.iter().map(|fit| fit.name)));
    Err(Notice::new(Code::AmbiguousSheet, message).offer("sheet", fits.iter().map(|fit| fit.name)).into())
}

fn visible(workbook: &Workbook) -> impl Iterator<Item = &str> {
    let visible = workbook.sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    visible.map(|sheet| sheet.name.as_str())
}

/// The visible sheets that are not empty.
pub fn in_use(workbook: &Arc<Workbook>) -> Result<Vec<String>, ReadError> {
    let mut names = Vec::new();
    for name in visible(workbook) {
        let mut text = rows::text(workbook, name, None, &Options::default())?;
        text.skip(|byte| byte.is_ascii_whitespace() || byte == Sheet::CELLS)?;
        names.extend((!text.rest().is_empty()).then(|| name.replace('\0', "")));
    }
    Ok(names)
}

/// A sheet's header, and a scanner at the row below it.
pub fn header(
    workbook: &Arc<Workbook>,
    name: &str,
    evidence: Evidence<'_>,
    options: &Options,
) -> Result<(Sheet, RowScanner<Cells>), ReadError> {
    let mut text = rows::text(workbook, name, None, options)?;
    text.skip(is_break)?;
    let search = Options { delimiter: Some(Sheet::CELLS.into()), ..options.clone() };
    let Some((mut sheet, scanner)) = sheet::find_header(text, evidence, &search)? else {
        let message =
            format!("Sheet {} is empty. It needs at least a header that names its columns.", shown(name));
        return Err(ReadError::file(Code::EmptyFile, message));
    };
    while sheet.header.pop_if(|name| name.is_empty() && !sheet.has_given_names).is_some() {}
    Ok((sheet, scanner))
}

fn named<'a>(workbook: &'a Workbook, wanted: &str) -> Result<&'a str, ReadError> {
    let names = || workbook.sheets.iter().map(|sheet| sheet.name.as_str());
    let loosely = |name: &str| name.trim().to_lowercase();
    let exact = names().find(|name| *name == wanted);
    exact.or_else(|| names().find(|name| loosely(name) == loosely(wanted))).ok_or_else(|| {
        let message = format!(
            "The workbook has no sheet {}. Give the option sheet one of {}.",
            shown(wanted),
            list(names())
        );
        Notice::new(Code::UnknownSheet, message).offer("sheet", nearest_first(wanted, names())).into()
    })
}

fn fit<'a>(
    workbook: &Arc<Workbook>,
    name: &'a str,
    evidence: Evidence<'_>,
    options: &Options,
) -> Result<Fit<'a>, ReadError> {
    // Doubt over which row is the header matters only on the sheet that is chosen.
    let (sheet, mut scanner) = header(workbook, name, Evidence { is_draft: true, ..evidence }, options)?;
    let names = || sheet.header.iter().filter(|name| !name.is_empty());
    let known = names().filter(|name| (evidence.is_known)(name)).count();
    let has_records = !matches!(scanner.peek(), Ok(None));
    Ok(Fit { name, known, unknown: names().count() - known, has_records })
}

fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first: Vec<_> = names.by_ref().take(NAMES_SHOWN).map(shown).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
