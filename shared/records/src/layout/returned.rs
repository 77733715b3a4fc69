//! Rejects that have come back, which need not have the shape of their original.

use model::limits::Limits;
use model::options::Options;
use model::plan::Plan;

use super::sample;
use crate::error::ReadError;
use crate::fields::known_names;
use crate::formats;
use crate::open::Input;
use crate::reader::{Evidence, Sample};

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
    let evidence = Evidence { filename: None, is_known: &known_names(plan), is_draft: false };
    let holds_rejects = |sample: &Sample| formats::reader(&sample.layout).holds_rejects(&sample.chunk, plan);
    match sample::take(input, evidence, &mut options.clone(), limits) {
        Err(ReadError::File(_)) => Ok(None),
        sample => Ok(Some(sample?).filter(holds_rejects)),
    }
}
