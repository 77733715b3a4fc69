//! How the original was read, told at the end of `_error`, where it survives a spreadsheet.
//!
//! The records that proved a convention were not rejected, so the rejects alone may prove nothing.

use model::chunk::Chunk;
use model::layout::Layout;
use model::options::Options;

use crate::cut::framing::Pieces;
use crate::sheet::syntax::{self, Unquoter};

const OPENING: &str = " [read with ";
const DOUBT: &str = "decimal=?";
const NAMES: [&str; 4] = ["decimal", "date_order", "years_from", "timezone"];

#[derive(Default)]
pub struct Note {
    pub options: Options,
    /// `1.500` was ambiguous in the original, so it is in the rejects, whatever their delimiter.
    pub doubts_decimal: bool,
}

impl Note {
    /// What the rows of a sheet of rejects say between them. Any other file says nothing.
    pub fn find(sample: &Chunk, layout: &Layout) -> Self {
        let mut note = Self::default();
        let Layout::Csv(sheet) = layout else { return note };
        let Some([_, error]) = sheet.reject_fields else { return note };
        let mut unquoter = Unquoter::new(sheet.delimiter);
        for row in Pieces::of(sample, layout).into_iter().flatten() {
            let error =
                unquoter.text(syntax::fields(row.text, sheet.delimiter).nth(error).unwrap_or_default());
            let told = error.strip_suffix(']').and_then(|rest| rest.rsplit_once(OPENING));
            for setting in told.into_iter().flat_map(|(_, settings)| settings.split(' ')) {
                note.doubts_decimal |= setting == DOUBT;
                if let Some((name, text)) = setting.split_once('=').filter(|(name, _)| NAMES.contains(name)) {
                    // One that was mistyped says nothing.
                    _ = note.options.set(name, text);
                }
            }
        }
        if note.doubts_decimal {
            note.options.decimal = None;
        }
        note
    }

    /// What to add to a message.
    pub fn written(&self) -> String {
        let Options { decimal, date_order, years_from, timezone, .. } = &self.options;
        let settings = [
            decimal.map(|mark| format!("decimal={mark}")),
            self.doubts_decimal.then(|| DOUBT.to_owned()),
            date_order.map(|order| format!("date_order={order}")),
            years_from.map(|year| format!("years_from={year}")),
            timezone.as_ref().map(|zone| format!("timezone={zone}")),
        ];
        let settings: Vec<_> = settings.into_iter().flatten().collect();
        if settings.is_empty() { String::new() } else { format!("{OPENING}{}]", settings.join(" ")) }
    }
}
