//! Binary data for `bytea`, whose own input function stores any text that does not start with `\x` as it stands.

use std::borrow::Cow;

use super::Bad;

/// Text that the server reads as the bytes that were meant.
pub fn plain(text: &str) -> Result<Cow<'_, str>, Bad> {
    if let Some(digits) = marked_hex(text) {
        // The server checks the digits.
        return Ok(format!("\\x{digits}").into());
    }
    match encoding(text) {
        Some(encoding) => Err(Bad::EncodedBytes(encoding)),
        None => Ok(text.into()),
    }
}

/// The digits of `\x00ff`, `0x00ff` or SQL's `X'00ff'`.
fn marked_hex(text: &str) -> Option<&str> {
    let prefixed = ["\\x", "\\X", "0x", "0X"].iter().find_map(|prefix| text.strip_prefix(prefix));
    prefixed.or_else(|| text.strip_prefix(['x', 'X'])?.strip_prefix('\'')?.strip_suffix('\''))
}

/// How the text seems to spell other bytes than its own.
fn encoding(text: &str) -> Option<&'static str> {
    let is_hex = |digits: &str| {
        !digits.is_empty() && digits.len().is_multiple_of(2) && digits.bytes().all(|b| b.is_ascii_hexdigit())
    };
    let unpadded = text.trim_end_matches('=');
    let is_base64 = text.len().is_multiple_of(4)
        && (1..=2).contains(&(text.len() - unpadded.len()))
        && unpadded.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte));
    let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let is_list = list.is_some_and(|list| list.split(',').all(|byte| byte.trim().parse::<i16>().is_ok()));
    let is_buffer = text.starts_with('{') && text.contains("\"Buffer\"") && text.contains("\"data\"");
    if text.strip_prefix(r"\\x").unwrap_or(text).split([' ', '-', ':']).all(is_hex) {
        Some("hexadecimal digits")
    } else if is_base64 {
        Some("base64")
    } else if is_list || is_buffer {
        Some("a list of bytes")
    } else {
        (text.starts_with("b'") && text.ends_with('\'')).then_some("Python's literal for bytes")
    }
}
