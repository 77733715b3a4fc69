//! PostgreSQL's literals for arrays, ranges and composite types, with each part read as a column's value is.

use std::borrow::Cow;

use model::catalog::Kind;
use serde_json::value::RawValue;

use super::bad::Bad;
use super::figure::is_number;
use super::given::{text_of, trim};
use super::number;

const MOST_DIMENSIONS: usize = 6;

/// Reads a part of a value as a column's value is read.
pub trait ReadPart {
    /// Text that the server reads as the value that a column of this kind would have got.
    fn input_text<'a>(&'a mut self, text: &'a str, kind: &Kind) -> Result<Cow<'a, [u8]>, Bad>;
}

/// The literal again, in a form that leaves the server nothing to guess or drop.
pub fn rewrite(values: &mut impl ReadPart, text: &str, kind: &Kind) -> Result<Vec<u8>, Bad> {
    let mut copier = Copier { values, rest: text, out: Vec::new(), malformed: Bad::NotRange };
    // An array's literal may start with its bounds, as in `[0:1]={1,2}`.
    let has_braces = text.starts_with('{') || (text.starts_with('[') && text.ends_with('}'));
    match kind {
        Kind::Array(element) if !has_braces => {
            copier.out.reserve(text.len() + 16);
            return copier.json_array(text, element, 1).map(|()| copier.out);
        }
        Kind::Array(element) if element.can_be_misread() => copier.array(element)?,
        Kind::Range(bound) => copier.range(bound)?,
        Kind::Multirange(bound) => copier.multirange(bound)?,
        Kind::Composite(fields) => copier.composite(fields)?,
        _ => return Ok(text.into()),
    }
    if copier.rest.is_empty() { Ok(copier.out) } else { Err(copier.malformed) }
}

struct Copier<'a, V> {
    values: &'a mut V,
    rest: &'a str,
    out: Vec<u8>,
    malformed: Bad,
}

impl<'a, V: ReadPart> Copier<'a, V> {
    fn json_array(&mut self, json: &str, kind: &Kind, depth: usize) -> Result<(), Bad> {
        let elements: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| Bad::NotArray)?;
        self.out.push(b'{');
        for (place, element) in elements.into_iter().map(RawValue::get).enumerate() {
            if place > 0 {
                self.out.push(b',');
            }
            if element == "null" {
                self.out.extend_from_slice(b"NULL");
            } else if *kind == Kind::Json {
                write_quoted(element.as_bytes(), &mut self.out);
            } else if !element.starts_with('[') {
                let text = match is_number(kind) && !element.starts_with('"') {
                    true => number::as_exact(element),
                    false => text_of(element).ok_or(Bad::Surrogate)?,
                };
                self.value(&text, kind)?;
            } else if depth < MOST_DIMENSIONS {
                self.json_array(element, kind, depth + 1)?;
            } else {
                return Err(Bad::NotArray);
            }
        }
        self.out.push(b'}');
        Ok(())
    }

    /// The server checks the braces and the bounds.
    fn array(&mut self, kind: &Kind) -> Result<(), Bad> {
        self.malformed = Bad::NotArray;
        self.copy(self.rest.find('{').ok_or(self.malformed)?);
        loop {
            while self.mark("{},").is_ok() {}
            if self.rest.is_empty() {
                return Ok(());
            }
            let raw = self.token(",{}")?.trim_ascii_end();
            if raw.eq_ignore_ascii_case("null") {
                self.out.extend_from_slice(b"NULL");
            } else if !is_element(raw) {
                return Err(self.malformed);
            } else {
                self.part(&unescape(raw, "").0, kind)?;
            }
        }
    }

    fn range(&mut self, bound: &Kind) -> Result<(), Bad> {
        self.rest = self.rest.trim_ascii_start();
        if self.rest.get(.."empty".len()).is_some_and(|word| word.eq_ignore_ascii_case("empty")) {
            self.copy("empty".len());
            return Ok(());
        }
        for before in ["[(", ","] {
            self.mark(before)?;
            self.field(",)]", bound)?;
        }
        self.mark(")]")
    }

    fn multirange(&mut self, bound: &Kind) -> Result<(), Bad> {
        self.mark("{")?;
        if self.mark("}").is_ok() {
            return Ok(());
        }
        loop {
            self.range(bound)?;
            if self.mark(",").is_err() {
                return self.mark("}");
            }
        }
    }

    fn composite(&mut self, fields: &[Kind]) -> Result<(), Bad> {
        self.malformed = Bad::NotComposite { fields: fields.len() };
        for (place, kind) in fields.iter().enumerate() {
            self.mark(if place == 0 { "(" } else { "," })?;
            self.field(",)", kind)?;
        }
        self.mark(")")
    }

    /// A field or a bound. Nothing at all stands for NULL, or for no bound.
    fn field(&mut self, ends: &str, kind: &Kind) -> Result<(), Bad> {
        let raw = self.token(ends)?;
        if raw.is_empty() { Ok(()) } else { self.part(&unescape(raw, "").0, kind) }
    }

    fn part(&mut self, text: &str, kind: &Kind) -> Result<(), Bad> {
        if kind.can_be_misread() {
            return self.value(text, kind);
        }
        write_quoted(text.as_bytes(), &mut self.out);
        Ok(())
    }

    fn value(&mut self, text: &str, kind: &Kind) -> Result<(), Bad> {
        let text = if kind.is_text() { text } else { trim(text) };
        write_quoted(&self.values.input_text(text, kind)?, &mut self.out);
        Ok(())
    }

    /// Copies one of these punctuation marks, after any spaces.
    fn mark(&mut self, any_of: &str) -> Result<(), Bad> {
        self.rest = self.rest.trim_ascii_start();
        if !self.rest.starts_with(|c| any_of.contains(c)) {
            return Err(self.malformed);
        }
        self.copy(1);
        Ok(())
    }

    fn copy(&mut self, bytes: usize) {
        let (copied, rest) = self.rest.split_at(bytes);
        self.out.extend_from_slice(copied.as_bytes());
        self.rest = rest;
    }

    /// Takes the value that runs up to one of `ends`, as it is written.
    fn token(&mut self, ends: &str) -> Result<&'a str, Bad> {
        let (_, end) = unescape(self.rest, ends);
        let raw;
        (raw, self.rest) = self.rest.split_at(end.ok_or(self.malformed)?);
        Ok(raw)
    }
}

pub fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        if matches!(byte, b'"' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
    }
    out.push(b'"');
}

/// The text up to the first of `ends` that is neither quoted nor escaped, and where that stands.
fn unescape(raw: &str, ends: &str) -> (String, Option<usize>) {
    let (mut text, mut quoted, mut chars) = (String::new(), false, raw.char_indices().peekable());
    while let Some((place, c)) = chars.next() {
        match c {
            '\\' => text.extend(chars.next().map(|(_, c)| c)),
            '"' if quoted && chars.next_if(|&(_, c)| c == '"').is_some() => text.push('"'),
            '"' => quoted = !quoted,
            _ if !quoted && ends.contains(c) => return (text, Some(place)),
            _ => text.push(c),
        }
    }
    (text, None)
}

/// An array's element is quoted whole or not at all.
fn is_element(raw: &str) -> bool {
    let bare = raw.replace(r"\\", "_").replace("\\\"", "_");
    let inner = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(&bare);
    !inner.contains('"') && !inner.ends_with('\\')
}
