//! Rejects that have come back, which are only part of a file and need not have its shape.

use model::layout::{Download, Layout};
use model::limits::Limits;
use model::options::Options;
use model::plan::Plan;

use super::sample::Sample;
use crate::cut::framing::{Piece, Pieces};
use crate::repair::lines::{self, Found, Line};
use crate::repair::{self, ERROR, LINE, Members, Note, marks};
use crate::sheet::{self, Evidence};
use crate::{Input, ReadError};

/// What the lines hold, if the first records are those of a download.
pub fn download(
    records: &[Piece<'_>],
    plan: &Plan,
    options: &Options,
    limits: &Limits,
) -> Result<Option<Download>, ReadError> {
    let found = lines::find(records, plan);
    if let Some(refusal) = found.and_then(Found::refusal) {
        return Err(refusal.into());
    }
    Ok(match found {
        Some(Found::Rows) => Some(Download::Rows(lines::sheet_of(records, plan, options, limits)?)),
        other => other.map(|_| Download::Json),
    })
}

/// Whether the file holds rejects. It fails if they lack the places that the target needs.
pub fn is_partial(records: &[Piece<'_>], plan: &Plan, layout: &Layout) -> Result<bool, ReadError> {
    let (is_partial, has_places) = match layout {
        _ if plan.download.is_some() => (true, true),
        Layout::Csv(sheet) => (sheet.is_partial, sheet.index_field.is_some()),
        Layout::Ndjson | Layout::Json => {
            (records.first().is_some_and(|first| was_sheet(first.text, plan)), false)
        }
    };
    match repair::lacks_places(plan) {
        Some(refusal) if is_partial && !has_places => Err(refusal.into()),
        _ => Ok(is_partial),
    }
}

/// Whether a JSON record was made from a row of a sheet of rejects.
fn was_sheet(record: &str, plan: &Plan) -> bool {
    let Ok(Members(fields)) = serde_json::from_str(record) else { return false };
    let is_added = |name: &&str| {
        fields.iter().any(|(field, _)| field == name) && plan.root().table.position(name).is_none()
    };
    [LINE, ERROR].iter().all(is_added)
}

/// How the first records say that their original was read. Any other file says nothing.
pub fn note(records: &[Piece<'_>], plan: &Plan, layout: &Layout, given: &Options) -> Result<Note, ReadError> {
    let notes = records.iter().filter_map(|record| match layout {
        Layout::Csv(sheet) => sheet.reject_fields.map(|_| marks::note(sheet, record.text)),
        Layout::Ndjson | Layout::Json => plan.download.as_ref().map(|_| Line::lenient(record.text).note()),
    });
    Ok(Note::join(notes, given)?)
}

/// The options without those that describe the original's shape, if any is given and the file holds rejects.
pub fn options_for_rejects(
    mut open: impl FnMut() -> std::io::Result<Input>,
    plan: &Plan,
    given: &Options,
    limits: &Limits,
) -> Result<Option<Options>, ReadError> {
    let shapeless = Options { format: None, delimiter: None, header_row: None, sheet: None, ..given.clone() };
    let plain = Options { encoding: None, ..shapeless.clone() };
    if plain == *given {
        return Ok(None);
    }
    // As downloaded it is UTF-8, but a spreadsheet may have saved it in the encoding that is given.
    let as_utf8 = rejects_in(open()?, plan, &plain, limits)?;
    let could_be_either =
        |sample: &Sample| matches!(sample.layout, Layout::Csv(_)) && sample.chunk.bytes.is_ascii();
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
    let evidence = Evidence { is_known: &sheet::known_names(plan), is_draft: false };
    let mut sample = match Sample::take(input, None, evidence, &mut options.clone(), limits) {
        Err(ReadError::File(_)) => return Ok(None),
        sample => sample?,
    };
    let holds_rejects = match &mut sample.layout {
        Layout::Csv(sheet) => {
            repair::recognise(sheet, plan);
            sheet.reject_fields.is_some()
        }
        json => {
            let records: Vec<_> = Pieces::of(&sample.chunk, json).into_iter().flatten().collect();
            lines::find(&records, plan).is_some()
        }
    };
    Ok(holds_rejects.then_some(sample))
}
