//! A rejected record of a sheet, as a line of NDJSON.

use model::catalog::Kind;
use model::layout::Sheet;
use model::options::Options;
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;

use super::dialect::{Dialect, Unquoter};
use super::{marks, syntax};
use crate::cut::Piece;
use crate::repair::{Checksum, Column, Origin, RejectLine};
use crate::value::{Given, is_ambiguous, is_number};

/// A row is an object, or an array if it does not fit the header, and a group is an array of rows. Each field is as
/// the column of its kind takes it, and the origin has what its text does not show.
pub fn line<D: Dialect>(
    sheet: &Sheet,
    columns: &[Column],
    options: &Options,
    rows: &[Piece<'_>],
    index: u64,
) -> RejectLine {
    let mut origin = Origin {
        rows: true,
        index: marks::original_index::<D>(sheet, rows, index),
        added: sheet.added_fields().map(|field| sheet.header[field].clone()).collect(),
        ..Origin::default()
    };
    let (mut unquoter, mut group) = (Unquoter::<D>::new(), Vec::new());
    for row in rows {
        let mut fields = Vec::new();
        for (place, field) in syntax::fields(row.text, sheet.delimiter).enumerate() {
            let column = columns.get(place);
            let kind = column.and_then(|column| column.kind.as_ref());
            let text = unquoter.text_for(field, kind);
            fields.push((!field.is_empty()).then(|| text.to_owned()));
            match sheet.header.get(place) {
                Some(_) if D::is_error(field) && column.is_some_and(|column| column.replaces(text)) => {}
                Some(name) => mark::<D>(&mut origin, name, field, text, kind, options),
                None => origin.stray = D::HAS_CELLS.then(|| text.to_owned()),
            }
        }
        let fits = D::fits(sheet, fields.len(), fields.last().and_then(Option::as_deref));
        if fits && sheet.has_given_names {
            fields
                .iter_mut()
                .zip(&sheet.header)
                .filter(|(_, name)| name.is_empty())
                .for_each(|(field, _)| *field = None);
        }
        group.push(Row { header: fits.then_some(&sheet.header), fields });
    }
    let record = match &group[..] {
        [] => None,
        [row] if sheet.group_by().is_empty() => to_raw_value(row).ok(),
        group => to_raw_value(group).ok(),
    };
    let mut own = marks::note::<D>(sheet, rows.first().map_or("", |row| row.text));
    own.original = marks::original_import::<D>(sheet, rows);
    RejectLine { record, origin, own }
}

fn mark<D: Dialect>(
    origin: &mut Origin,
    name: &str,
    field: &str,
    text: &str,
    kind: Option<&Kind>,
    options: &Options,
) {
    let checksum = Checksum::of(name, text);
    if syntax::is_runaway(field) {
        return origin.faulty.push(checksum);
    }
    let Some(kind) = kind else { return };
    let is_literal = match D::HAS_CELLS {
        true => is_number(kind) && is_ambiguous(text),
        false => syntax::is_quoted(field) && is_nothing(text, options),
    };
    match D::given(field, text, kind) {
        Err(_) => origin.faulty.push(checksum),
        Ok(Given::Bare(_) | Given::Quoted(_)) => origin.literal.extend(is_literal.then_some(checksum)),
        Ok(_) => origin.exact.extend((is_number(kind) || *kind == Kind::Json).then(|| name.to_owned())),
    }
}

/// Whether the text, were it not quoted, could be read as no value.
fn is_nothing(text: &str, options: &Options) -> bool {
    let null = options.null.as_deref();
    null == Some(text) || text.trim() != text && (text.trim().is_empty() || null == Some(text.trim()))
}

struct Row<'a> {
    header: Option<&'a [String]>,
    /// An empty one without quotes is `None`.
    fields: Vec<Option<String>>,
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(header) = self.header else { return self.fields.serialize(serializer) };
        let named = header.iter().zip(&self.fields);
        serializer.collect_map(named.filter(|(name, field)| !name.is_empty() || field.is_some()))
    }
}
