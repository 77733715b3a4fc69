//! What a target does to a field before its type reads it: `trim`, `values`, blank, `split` and `default`.

use std::collections::BTreeMap;

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::options::{Blank, Options};
use model::plan::Field;

use super::Values;
use super::bad::Bad;
use super::given::{Given, text_of, trim};
use super::literal::ReadPart;

/// Whether the white space around the field is dropped, as it always is unless the slot holds text.
pub fn trims(field: &Field, kind: &Kind, options: &Options) -> bool {
    !kind.is_text() || field.trim.or(options.trim).unwrap_or(false)
}

pub fn keeps_blank(field: &Field, options: &Options) -> bool {
    field.blank.or(options.blank) == Some(Blank::Keep)
}

/// What `values` puts in a field's place.
enum Replacement {
    Blank,
    Null,
    Staged(Vec<u8>),
}

/// One slot's rules, with the target's own texts already read.
pub struct Rule<'p> {
    trims: bool,
    keeps_blank: bool,
    values: BTreeMap<&'p str, Replacement>,
    split: Option<&'p str>,
    /// As it is staged.
    pub default: Option<Vec<u8>>,
}

impl<'p> Rule<'p> {
    /// `None` where the slot's type alone reads the field. An error says what is wrong with one of the target's texts.
    pub fn new(field: &'p Field, kind: &Kind, options: &Options) -> Result<Option<Self>, String> {
        let (trims, keeps_blank) = (trims(field, kind, options), keeps_blank(field, options));
        let has_own = !field.values.is_empty() || field.split.is_some() || field.default.is_some();
        if !(has_own || keeps_blank || trims && kind.is_text()) {
            return Ok(None);
        }
        let mut own = OwnTexts::new(field, kind, options)?;
        let mut values = BTreeMap::new();
        for (listed, text) in &field.values {
            let replacement = match text.as_str() {
                "" => Replacement::Blank,
                text if options.null.as_deref() == Some(text) => Replacement::Null,
                text => Replacement::Staged(own.staged(text)?),
            };
            values.insert(listed.as_str(), replacement);
        }
        let default = field.default.as_deref().map(|text| own.staged(text)).transpose()?;
        Ok(Some(Self { trims, keeps_blank, values, split: field.split.as_deref(), default }))
    }

    #[inline]
    fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        if self.trims { trim(text) } else { text }
    }

    /// Whether a field with this text comes to a blank.
    pub fn is_blank(&self, text: &str) -> bool {
        let text = self.trimmed(text);
        self.values.get(text).map_or(text.is_empty(), |replacement| matches!(replacement, Replacement::Blank))
    }

    /// Whether `values` lists this text.
    pub fn replaces(&self, text: &str) -> bool {
        self.values.contains_key(self.trimmed(text))
    }

    /// What a blank comes to, unless the slot's type is to say.
    fn blank(&self) -> Option<Cell<'_>> {
        if self.keeps_blank { Some(Cell::Absent) } else { self.default.as_deref().map(Cell::Value) }
    }
}

impl Values {
    /// Whether a piece comes to a blank or NULL in a slot with this rule.
    pub fn is_nothing(&self, rule: Option<&Rule<'_>>, piece: Given<'_>) -> bool {
        let text = match piece {
            Given::Json("null") => return true,
            Given::Json(json) => text_of(json).unwrap_or(json.into()),
            _ => piece.text().into(),
        };
        match rule.and_then(|rule| rule.values.get(&*text)) {
            Some(replacement) => !matches!(replacement, Replacement::Staged(_)),
            None => self.is_null(&text),
        }
    }

    /// As `put`, for a slot with a rule. A blank that is kept is put as absent.
    #[inline]
    pub fn put_by(
        &mut self,
        rule: &Rule<'_>,
        given: Given<'_>,
        kind: &Kind,
        truncate_bytes: Option<u32>,
        cells: &mut Cells,
        row: usize,
    ) -> Result<bool, Bad> {
        let unescaped;
        let text = rule.trimmed(match given {
            Given::Json("null") => return self.put(given, kind, None, cells, row),
            Given::Json(json) => {
                unescaped = text_of(json).ok_or(Bad::Surrogate)?;
                &unescaped
            }
            _ => given.text(),
        });
        let settled = match rule.values.get(text) {
            Some(Replacement::Staged(value)) => Some(Cell::Value(value)),
            Some(Replacement::Null) => Some(Cell::Null),
            Some(Replacement::Blank) => rule.blank().or(Some(Cell::Null)),
            None if text.is_empty() => rule.blank().or(rule.split.map(|_| Cell::Null)),
            None => None,
        };
        if let Some(cell) = settled {
            cells.put(row, cell);
            return Ok(false);
        }
        let given = match given {
            Given::Bare(_) => Given::Bare(text),
            Given::Quoted(_) => Given::Quoted(text),
            // The `null` option applies to a JSON string, though an empty one is text.
            Given::Json(_) if kind.is_text() && text.is_empty() && !self.is_null(text) => Given::Quoted(text),
            Given::Json(_) if kind.is_text() => Given::Bare(text),
            Given::Json(_) | Given::Exact(_) => given,
        };
        match rule.split {
            Some(separator) if !self.is_null(text) => {
                cells.put(row, Cell::Value(&self.array_of_pieces(given, text, separator, kind)?));
                Ok(false)
            }
            Some(_) => self.put(Given::Bare(""), kind, None, cells, row),
            None => self.put(given, kind, truncate_bytes, cells, row),
        }
    }
}

/// Reads a `default` or a replacement, on which the file's conventions have no bearing.
pub struct OwnTexts<'a> {
    values: Values,
    field: &'a Field,
    kind: &'a Kind,
}

impl<'a> OwnTexts<'a> {
    pub fn new(field: &'a Field, kind: &'a Kind, options: &Options) -> Result<Self, String> {
        let options = Options { timezone: options.timezone.clone(), ..Options::default() };
        Ok(Self { values: Values::new(&options, true).map_err(|notice| notice.message)?, field, kind })
    }

    fn staged(&mut self, text: &str) -> Result<Vec<u8>, String> {
        let (Self { values, field, kind }, mut cells) = (self, Cells::default());
        let text = if kind.is_text() { text } else { trim(text) };
        let staged = match &field.split {
            Some(separator) => values.array_of_pieces(Given::Bare(text), text, separator, kind),
            None => values
                .put(Given::Exact(text), kind, field.truncate_bytes, &mut cells, 0)
                .map(|_| cells.get(0).value().unwrap_or_default().to_vec()),
        };
        staged.map_err(|bad| bad.own_message(text, kind))
    }

    /// The value as text that the server can check, or else what is wrong with it.
    pub fn input_text(&mut self, text: &str) -> Result<String, String> {
        let mut read = self.staged(text)?;
        if !self.kind.is_read_by_server() && !self.kind.is_text() {
            let written = self.values.input_text(trim(text), self.kind);
            read = written.map_err(|bad| bad.own_message(text, self.kind))?.into_owned();
        }
        Ok(String::from_utf8_lossy(&read).into_owned())
    }
}
