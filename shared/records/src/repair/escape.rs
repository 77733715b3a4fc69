//! Keeping a value safe and unchanged in a spreadsheet, and undoing that.

use std::borrow::Cow;

use crate::value::{is_ambiguous, is_month};

/// Stands for a field that a JSON record lacks.
pub const ABSENT: &str = "_absent";
/// Stands for NULL where an empty cell would mean something else.
pub const NULL: &str = "_null";
/// Starts a cell that could not be filled, which keeps its record rejected until someone has seen to it.
pub const MISFIT: &str = "_misfit";

/// A spreadsheet that expects another delimiter starts a cell after one of these.
const BREAKS: [char; 5] = [',', ';', '\t', '\r', '\n'];
/// From here on, a spreadsheet shows and saves a number as `1.23457E+11`.
const LONG_NUMBER: usize = 12;

pub fn escape(text: &str) -> String {
    guard(text, needs_guard(text))
}

/// Puts an apostrophe wherever a formula could start inside the text, and if `at_start`, before it.
pub fn guard(text: &str, at_start: bool) -> String {
    let mut out = String::from(if at_start { "'" } else { "" });
    for (place, part) in text.split_inclusive(BREAKS).enumerate() {
        if place > 0 && is_formula(part) {
            out.push('\'');
        }
        out.push_str(part);
    }
    out
}

pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\'') {
        return text.into();
    }
    let parts = text.split_inclusive(BREAKS).enumerate();
    let bare = parts.map(|(place, part)| {
        part.strip_prefix('\'').filter(|rest| place == 0 || is_formula(rest)).unwrap_or(part)
    });
    bare.collect::<String>().into()
}

/// Whether a spreadsheet may take a text for a number, date, time or boolean, and save it in another form.
pub fn passes_for_value(text: &str) -> bool {
    let is_any = |word: &str, of: &[&str]| of.iter().any(|one| one.eq_ignore_ascii_case(word));
    let is_part = |word: &str| is_any(word, &["", "e", "t", "am", "pm"]) || is_month(word);
    is_any(text.trim(), &["true", "false"])
        || (text.contains(|c: char| c.is_ascii_digit())
            && text.contains(|c: char| !c.is_ascii_digit())
            && text.split(|c: char| !c.is_alphabetic()).all(is_part))
}

fn is_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', '"', ' ']).starts_with(['=', '+', '-', '@'])
}

fn needs_guard(text: &str) -> bool {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let would_be_rewritten =
        is_digits && (text.len() >= LONG_NUMBER || (text.len() > 1 && text.starts_with('0')));
    text.is_empty()
        || text.starts_with(['\'', '\t', '\r', '\n'])
        || is_formula(text.trim_start())
        || [ABSENT, NULL].contains(&text)
        || text.starts_with(MISFIT)
        || would_be_rewritten
        || is_ambiguous(text)
}
