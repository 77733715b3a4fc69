//! Numbers as people type them: with either decimal mark, and with their thousands grouped.

use model::catalog::Kind;
use model::options::DecimalMark;

/// What groups thousands under either decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Whether `decimal` applies to it. It never does inside an array, a range or a composite type.
#[inline]
pub fn is_number(kind: &Kind) -> bool {
    kind.is_integer() || matches!(kind, Kind::Float4 | Kind::Float8 | Kind::Numeric(_) | Kind::Money)
}

/// The number with a decimal point and no grouping, if it is well formed under that mark.
pub fn plain(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, thousands) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (integral, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let is_sound = match integral.chars().find(|c| !c.is_ascii_digit()) {
        None => !integral.is_empty() || !fraction.is_empty(),
        Some(by) => {
            (by == thousands || SPACERS.contains(&by)) && exponent.is_empty() && is_grouped(integral, by)
        }
    };
    if !is_sound || !is_digits(fraction) || digits.ends_with(',') {
        return None;
    }
    let mut plain = String::with_capacity(text.len());
    plain.extend(text.starts_with(['-', '−']).then_some('-'));
    plain.extend(integral.chars().filter(char::is_ascii_digit));
    plain.extend((!fraction.is_empty()).then_some('.'));
    Some(plain + fraction + exponent)
}

/// Whether the decimal mark decides what it means, as for `1.500`.
pub fn is_ambiguous(text: &str) -> bool {
    let readings = plain(text, DecimalMark::Point).zip(plain(text, DecimalMark::Comma));
    readings.is_some_and(|(point, comma)| point != comma)
}

/// As `is_ambiguous`, for a field that may have a currency or signs around its number, or be a list of them.
pub fn holds_ambiguous(field: &str) -> bool {
    field.split([';', '|']).any(|text| {
        let in_dollars = text.trim_start_matches([' ', '-', '(']).starts_with('$') && !text.contains('.');
        let number = text.trim_start_matches(|c: char| !c.is_ascii_digit());
        !in_dollars && is_ambiguous(number.trim_end_matches(|c: char| !c.is_ascii_digit()))
    })
}

pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// In threes, or as in India: `12,34,567`.
fn is_grouped(integral: &str, by: char) -> bool {
    let mut groups = integral.split(by);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let in_groups_of = |size| (1..=size).contains(&first.len()) && groups.clone().all(|g| g.len() == size);
    integral.split(by).all(is_digits)
        && !first.starts_with('0')
        && last.len() == 3
        && (in_groups_of(3) || (by == ',' && in_groups_of(2)))
}
