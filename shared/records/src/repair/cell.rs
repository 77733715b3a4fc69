//! One value of a reject, as a cell that is safe in a spreadsheet and reads again as the original did.

use model::catalog::Kind;
use model::options::{DecimalMark, Options};

use super::column::Column;
use super::entry::Entry;
use super::escape::{ABSENT, MISFIT, escape, guard, passes_for_value};
use crate::value::{is_number, is_swappable};

impl Entry {
    /// `options` are those with which the row will be read.
    pub fn cell(self, column: &Column, options: &Options) -> String {
        let has_comma = options.decimal == Some(DecimalMark::Comma);
        match self {
            Self::Null => String::new(),
            Self::Absent => ABSENT.to_owned(),
            Self::Literal(text) => guard(&text, true),
            Self::Verbatim(text) => text,
            Self::Misfit(text) if text.is_empty() => MISFIT.to_owned(),
            Self::Misfit(text) => guard(&format!("{MISFIT}: {text}"), false),
            Self::Exact(text) if has_comma && column.kind.as_ref().is_some_and(is_number) => {
                escape(&text.replace('.', ","))
            }
            Self::Text(text) | Self::Exact(text) => {
                // A spreadsheet would save it in its own order, which need not be the one noted.
                let is_year_first = options.date_order.is_some()
                    && text.split_once(['-', '/', '.']).is_some_and(|(year, _)| year.len() == 4)
                    && matches!(column.kind, Some(Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_)));
                let is_fragile = match &column.kind {
                    Some(Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_)) => is_swappable(text.trim()),
                    Some(kind) => kind.is_text() && passes_for_value(&text),
                    None => false,
                };
                let is_literal = is_year_first || is_fragile || options.null.as_ref() == Some(&text);
                if is_literal { guard(&text, true) } else { escape(&text) }
            }
        }
    }
}
