//! Records as the file has them, to show beside their rejects.

use model::catalog::Kind;
use model::chunk::Chunk;
use model::layout::{Layout, Sheet};
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::pick;
use crate::cut::framing::Piece;
use crate::sheet::fits;
use crate::sheet::syntax::{self, Unquoter};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Excerpt {
    /// The fields of each of its rows. An empty one without quotes is `None`.
    Rows(Vec<Vec<Option<String>>>),
    /// A JSON record, or a line that was meant as one.
    Text(String),
}

/// The chunk's records at these indexes, which rise.
pub fn excerpts(chunk: &Chunk, layout: &Layout, indexes: &[u64]) -> Vec<Excerpt> {
    pick(chunk, layout, indexes).iter().map(|pieces| Excerpt::of(pieces, layout, &[])).collect()
}

impl Excerpt {
    /// With the `kinds` of the columns that a sheet's fields fill, each field is as its column takes it.
    pub(super) fn of(pieces: &[Piece<'_>], layout: &Layout, kinds: &[Option<Kind>]) -> Self {
        let Layout::Csv(sheet) = layout else { return Self::Text(pieces.iter().map(|p| p.text).collect()) };
        let mut unquoter = Unquoter::new(sheet.delimiter);
        let fields = |row: &Piece<'_>| {
            let fields = syntax::fields(row.text, sheet.delimiter);
            let text = |(place, field): (usize, &str)| {
                let kind = kinds.get(place).and_then(Option::as_ref);
                (!field.is_empty()).then(|| unquoter.text_for(field, kind).to_owned())
            };
            fields.enumerate().map(text).collect()
        };
        Self::Rows(pieces.iter().map(fields).collect())
    }

    /// One line of JSON. A row is an object, or an array if it does not fit the header; a group is an array
    /// of rows; a JSON record is itself; a broken line is a string.
    pub fn to_json(&self, layout: &Layout) -> Box<RawValue> {
        let json = match (self, layout) {
            (Self::Rows(rows), Layout::Csv(sheet)) => {
                let rows: Vec<_> = rows.iter().map(|fields| Row { sheet, fields }).collect();
                match &rows[..] {
                    [row] if sheet.group_by().is_empty() => to_raw_value(row),
                    group => to_raw_value(group),
                }
            }
            (Self::Rows(rows), _) => to_raw_value(rows),
            // In valid JSON, no line break is inside a string.
            (Self::Text(text), _) => {
                RawValue::from_string(text.split(['\n', '\r']).map(str::trim_ascii).collect())
                    .or_else(|_| to_raw_value(text))
            }
        };
        // Strings always serialize.
        json.unwrap_or_default()
    }
}

struct Row<'a> {
    sheet: &'a Sheet,
    fields: &'a [Option<String>],
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let last_is_empty = self.fields.last().and_then(Option::as_deref).is_none_or(syntax::is_empty);
        if !fits(self.sheet, self.fields.len(), last_is_empty) {
            return self.fields.serialize(serializer);
        }
        let named = self.sheet.header.iter().zip(self.fields);
        serializer.collect_map(named.filter(|(name, field)| !name.is_empty() || field.is_some()))
    }
}
