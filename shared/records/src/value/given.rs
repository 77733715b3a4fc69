//! What a format hands over for one field: text that a person may have typed, or a value with a type.

use std::borrow::Cow;

/// A value as the file has it.
#[derive(Clone, Copy)]
pub enum Given<'a> {
    Bare(&'a str),
    /// The text that stood between quotes.
    Quoted(&'a str),
    /// A valid JSON value, as written.
    Json(&'a str),
    /// A number, date or time that had its type in the file, or is Longshore's own. No convention applies to it.
    Exact(&'a str),
}

impl<'a> Given<'a> {
    /// Whether a person may have typed it, so that `decimal` applies.
    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Bare(_) | Self::Quoted(_))
            || matches!(self, Self::Json(json) if json.starts_with('"'))
    }

    pub fn is_object(self) -> bool {
        matches!(self, Self::Json(json) if json.starts_with('{'))
    }

    /// For a message.
    pub fn text(self) -> &'a str {
        match self {
            Self::Json(json) => json.strip_prefix('"').and_then(|s| s.strip_suffix('"')).unwrap_or(json),
            Self::Bare(text) | Self::Quoted(text) | Self::Exact(text) => text,
        }
    }
}

#[inline]
pub fn trim(text: &str) -> &str {
    let plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if plain(text.as_bytes().first()) && plain(text.as_bytes().last()) { text } else { text.trim() }
}

/// A valid JSON value as text: a string's content, or anything else as written. `None` for a lone surrogate.
#[inline]
pub fn text_of(json: &str) -> Option<Cow<'_, str>> {
    match json.strip_prefix('"').and_then(|opened| opened.strip_suffix('"')) {
        Some(inner) if inner.contains('\\') => serde_json::from_str::<String>(json).ok().map(Cow::Owned),
        inner => Some(Cow::Borrowed(inner.unwrap_or(json))),
    }
}
