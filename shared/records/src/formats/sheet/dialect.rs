//! What differs between formats whose records are rows: what a field in quotes holds.

use std::marker::PhantomData;

use model::catalog::Kind;
use model::layout::Sheet;

use super::syntax;
use crate::repair::Entry;
use crate::value::Given;

/// Always a type parameter, as it is asked about every field.
pub trait Dialect: Send + Sync + 'static {
    /// Its fields are cells: each has a type and keeps its column, and one past the header names a stray cell.
    const HAS_CELLS: bool;

    /// The text of a field that starts with a quote.
    fn unquote<'a>(field: &'a str, buffer: &'a mut Vec<u8>) -> &'a str;

    /// What a field with this text gives a column of this kind, or else why it is rejected.
    fn given<'a>(field: &'a str, text: &'a str, kind: &Kind) -> Result<Given<'a>, String>;

    /// Whether the field is a spreadsheet's error, such as `#N/A`, which `values` may replace.
    fn is_error(_field: &str) -> bool {
        false
    }

    /// The text with which a field fills a column of this kind.
    fn text_for<'a>(_field: &'a str, text: &'a str, _kind: &Kind) -> &'a str {
        text
    }

    /// How a field stands in a sheet of rejects, unless it is text.
    fn typed_entry(_field: &str, _text: &str, _kind: Option<&Kind>) -> Option<Entry> {
        None
    }

    /// Whether a row of `count` fields lines up with the header.
    fn fits(sheet: &Sheet, count: usize, last: Option<&str>) -> bool {
        let width = sheet.header.len();
        if sheet.takes_short_rows && count <= width {
            return true;
        }
        if sheet.spare_delimiter && last.is_none_or(syntax::is_empty) {
            return count == width + 1;
        }
        count == width
            || Self::HAS_CELLS
            || (count < width && sheet.header[count..].iter().all(String::is_empty))
    }
}

pub struct Unquoter<D>(Vec<u8>, PhantomData<D>);

impl<D: Dialect> Unquoter<D> {
    pub fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    /// A field as a name in the header.
    pub fn name<'a>(&'a mut self, field: &'a str) -> &'a str {
        self.text(field.trim()).trim()
    }

    /// A field's text as it fills a column of this kind, if it fills any.
    pub fn text_for<'a>(&'a mut self, field: &'a str, kind: Option<&Kind>) -> &'a str {
        let text = self.text(field);
        kind.map_or(text, |kind| D::text_for(field, text, kind))
    }

    /// What a field gives a column of this kind, or else why it is rejected. `is_replaced` is asked of an error's text.
    #[inline]
    pub fn given<'a>(
        &'a mut self,
        field: &'a str,
        kind: &Kind,
        is_replaced: impl FnOnce(&str) -> bool,
    ) -> Result<Given<'a>, String> {
        if !syntax::is_quoted(field) {
            return Ok(Given::Bare(field));
        }
        let text = self.text(field);
        if D::is_error(field) && is_replaced(text) {
            Ok(Given::Exact(text))
        } else {
            D::given(field, text, kind)
        }
    }

    #[inline]
    pub fn text<'a>(&'a mut self, field: &'a str) -> &'a str {
        if syntax::is_quoted(field) { D::unquote(field, &mut self.0) } else { field }
    }
}
