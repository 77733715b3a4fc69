//! `split`: one field that holds several values.

use std::borrow::Cow;

use model::catalog::Kind;
use serde_json::value::RawValue;

use super::Values;
use super::bad::Bad;
use super::figure::is_number;
use super::given::{Given, text_of, trim};
use super::literal::{ReadPart, write_quoted};

/// The pieces, each as JSON, if the text is a JSON array. A sheet of rejects shows a JSON record's array so.
pub fn json_pieces(text: &str) -> Option<Vec<Cow<'_, str>>> {
    let elements: Vec<&RawValue> = text.starts_with('[').then(|| serde_json::from_str(text).ok())??;
    Some(elements.into_iter().map(RawValue::get).filter_map(trimmed).collect())
}

/// `None` for a string of which nothing is left.
fn trimmed(json: &str) -> Option<Cow<'_, str>> {
    let Some(text) = text_of(json) else { return Some(json.into()) };
    match trim(&text) {
        "" => None,
        kept if kept.len() == text.len() => Some(json.into()),
        kept => Some(serde_json::Value::from(kept).to_string().into()),
    }
}

/// The values in any other field, whose trimmed text this is. A number that had its type in the file is one value.
pub fn pieces<'a>(given: Given<'a>, text: &'a str, separator: &str) -> Vec<Given<'a>> {
    if !given.is_text() {
        return vec![given];
    }
    text.split(separator).map(trim).filter(|piece| !piece.is_empty()).map(Given::Bare).collect()
}

impl Values {
    /// The literal of an array of `kind` that holds the field's pieces.
    pub(super) fn array_of_pieces(
        &mut self,
        given: Given<'_>,
        text: &str,
        separator: &str,
        kind: &Kind,
    ) -> Result<Vec<u8>, Bad> {
        let Kind::Array(element) = kind else { return Err(Bad::NotArray) };
        if given.is_object() {
            return Err(Bad::NotArray);
        }
        if let Some(pieces) = json_pieces(text) {
            return self.read(&format!("[{}]", pieces.join(",")), kind);
        }
        let mut out = Vec::with_capacity(text.len() + 16);
        out.push(b'{');
        for (place, piece) in pieces(given, text, separator).into_iter().enumerate() {
            out.extend((place > 0).then_some(b','));
            self.write_piece(piece, element, &mut out)
                .map_err(|bad| self.explain(bad, piece.text(), element))?;
        }
        out.push(b'}');
        Ok(out)
    }

    fn write_piece(&mut self, piece: Given<'_>, kind: &Kind, out: &mut Vec<u8>) -> Result<(), Bad> {
        let mut text = piece.text().into();
        if is_number(kind) && piece.is_text() {
            self.watch(piece.text(), kind);
            text = self.figure(piece.text(), kind)?;
        }
        write_quoted(&self.input_text(&text, kind)?, out);
        Ok(())
    }
}
