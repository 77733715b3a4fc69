//! Binary data for `bytea`, whose own input function stores any text that does not start with `\x` as it stands.

use std::borrow::Cow;

use super::bad::Bad;

/// So many hexadecimal digits in a row are hardly a word or a number.
const DIGEST: usize = 16;

/// Text that the server reads as the bytes that were meant.
pub fn plain(text: &str) -> Result<Cow<'_, str>, Bad> {
    let is_bytes = |digits: &str| digits.len().is_multiple_of(2) && is_hex(digits);
    match marked_hex(text) {
        Some(digits) if digits.split_ascii_whitespace().all(is_bytes) => Ok(format!("\\x{digits}").into()),
        Some(digits) if text.starts_with('0') && is_hex(digits) => Err(Bad::OddHex),
        None if text.len() >= DIGEST && is_hex(text) => Err(Bad::BareHex),
        _ => Ok(text.into()),
    }
}

/// The digits of `\x00ff`, `0x00ff` or SQL's `X'00ff'`.
fn marked_hex(text: &str) -> Option<&str> {
    let prefixed = ["\\x", "\\X", "0x", "0X"].iter().find_map(|prefix| text.strip_prefix(prefix));
    prefixed.or_else(|| text.strip_prefix(['x', 'X'])?.strip_prefix('\'')?.strip_suffix('\''))
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
