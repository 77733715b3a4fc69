//! Numbers as people type them: with either decimal mark, and with their thousands grouped.

use model::options::DecimalMark;

/// What groups thousands under either decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// The number with a decimal point and no grouping, if it is well formed under that mark.
pub fn plain(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let is_whole = match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => !whole.is_empty() || !fraction.is_empty(),
        Some(by) => {
            (by == thousands || SPACERS.contains(&by)) && exponent.is_empty() && is_grouped(whole, by)
        }
    };
    if !is_whole || !is_digits(fraction) || digits.ends_with(',') {
        return None;
    }
    let mut plain = String::with_capacity(text.len());
    plain.extend(text.starts_with(['-', '−']).then_some('-'));
    plain.extend(whole.chars().filter(char::is_ascii_digit));
    plain.extend((!fraction.is_empty()).then_some('.'));
    Some(plain + fraction + exponent)
}

/// Whether the decimal mark decides what it means, as for `1.500`.
pub fn is_ambiguous(text: &str) -> bool {
    let readings = plain(text, DecimalMark::Point).zip(plain(text, DecimalMark::Comma));
    readings.is_some_and(|(point, comma)| point != comma)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// In threes, or as in India: `12,34,567`.
fn is_grouped(whole: &str, by: char) -> bool {
    let mut groups = whole.split(by);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let in_groups_of = |size| (1..=size).contains(&first.len()) && groups.clone().all(|g| g.len() == size);
    whole.split(by).all(is_digits)
        && !first.starts_with('0')
        && last.len() == 3
        && (in_groups_of(3) || (by == ',' && in_groups_of(2)))
}
