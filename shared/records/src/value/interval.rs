//! Durations for `interval`, whose own input function passes over any punctuation that it does not know, and
//! applies a leading minus to the first part alone.

use model::options::DecimalMark::{Comma, Point};

use super::bad::Bad;
use super::conventions::Conventions;
use super::figure;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Size {
    /// Less than an hour.
    Minutes,
    Hours,
    /// Or weeks.
    Days,
    Months,
    /// Or more.
    Years,
}

/// PostgreSQL's name for a unit, its other names, and its size.
const UNITS: &[(&str, &[&str], Size)] = &[
    ("microsecond", &["us", "µs", "μs", "usec", "usecond", "micro", "microsecon"], Size::Minutes),
    ("millisecond", &["ms", "msec", "msecond", "milli", "millisecon"], Size::Minutes),
    ("second", &["s", "sec"], Size::Minutes),
    ("minute", &["m", "min"], Size::Minutes),
    ("hour", &["h", "hr"], Size::Hours),
    ("day", &["d"], Size::Days),
    ("week", &["w", "wk"], Size::Days),
    ("month", &["mo", "mon"], Size::Months),
    ("year", &["y", "yr"], Size::Years),
    ("decade", &["dec"], Size::Years),
    ("century", &["c", "cent", "centuries"], Size::Years),
    ("millennium", &["mil", "millennia"], Size::Years),
];

/// The bits of a type's fields, from the smallest field.
const FIELDS: [(u16, &str); 6] = [
    (SECOND, "second"),
    (MINUTE, "minute"),
    (HOUR, "hour"),
    (DAY, "day"),
    (1 << 1, "month"),
    (1 << 2, "year"),
];
const DAY: u16 = 1 << 3;
const HOUR: u16 = 1 << 10;
const MINUTE: u16 = 1 << 11;
const SECOND: u16 = 1 << 12;

/// Such as `-1.5 hours`, `04:15:00` or `1-2`.
struct Part<'a> {
    sign: &'a str,
    figure: &'a str,
    /// Empty if it has none.
    unit: &'a str,
    before_comma: bool,
}

/// The duration in a form that leaves the server nothing to guess or drop.
///
/// The type's `fields` say what a bare number counts. The cast that writes a value would not heed them.
pub fn plain(text: &str, fields: u16, conventions: &mut Conventions) -> Result<String, Bad> {
    let text = text.replace('−', "-");
    let (sign, unsigned) = split_sign(&text);
    if unsigned.eq_ignore_ascii_case("infinity") {
        return Ok(text);
    }
    if unsigned.starts_with(['P', 'p']) && unsigned.bytes().all(|byte| byte.is_ascii_graphic()) {
        return iso(&unsigned.to_ascii_uppercase().replace(',', "."), sign == "-").ok_or(Bad::NotInterval);
    }
    if let Some((days, clock)) = days_and_clock(unsigned) {
        return Ok(format!("{sign}{days} days {sign}{}", clock.replace(',', ".")));
    }
    // PostgreSQL's verbose style starts with @, and signs each part.
    let verbose = text.strip_prefix('@');
    let body = verbose.unwrap_or(&text).trim_start();
    let ago = body.len().checked_sub(4).and_then(|end| body.split_at_checked(end));
    let (body, ago) = ago.filter(|(_, end)| end.eq_ignore_ascii_case(" ago")).unwrap_or((body, ""));
    let parts = split(body).ok_or(Bad::NotInterval)?;
    let is_compact = !body.contains(char::is_whitespace);
    let mut written = Vec::new();
    for place in 0..parts.len() {
        written.push(write(&parts, place, fields, conventions)?);
    }
    let all_negative = verbose.is_none() && minus_covers_all(&parts, is_compact)?;
    let mut signed: Vec<_> = parts
        .iter()
        .zip(written)
        .map(|(part, text)| [if all_negative { "-" } else { part.sign }, &text].concat())
        .collect();
    // The server drops the fraction of a day that follows a clock.
    signed.sort_by_key(|part| part.contains(':'));
    Ok(signed.join(" ") + ago)
}

fn split_sign(text: &str) -> (&str, &str) {
    let (sign, rest) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    (sign, rest.trim_start())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `h:mm` or `h:mm:ss`, and perhaps a fraction.
fn is_clock(text: &str) -> bool {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    (2..=3).contains(&clock.split(':').count()) && clock.split(':').all(is_digits) && is_digits(fraction)
}

/// ISO 8601. The server checks it, but takes no sign before the P.
fn iso(text: &str, negative: bool) -> Option<String> {
    if !negative {
        return Some(text.to_owned());
    }
    let negate = |part: &str| match split_sign(part) {
        _ if !part.ends_with(|c: char| c.is_ascii_alphabetic()) => None,
        (_, "P" | "T") => Some(part.to_owned()),
        ("-", rest) => Some(rest.to_owned()),
        (_, rest) => Some(format!("-{rest}")),
    };
    text.split_inclusive(|c: char| c.is_ascii_alphabetic()).map(negate).collect()
}

/// .NET's `2.06:30:00`, `2:6:30:00` and `2:06:30:00.0000000`. With four plain pairs it may be a video's timecode.
fn days_and_clock(text: &str) -> Option<(&str, &str)> {
    let (days, clock) =
        text.split_once(['.', ':']).filter(|(days, clock)| is_digits(days) && is_clock(clock))?;
    let hours =
        clock.split(':').next().filter(|hours| hours.len() == 1 || (hours.len() == 2 && *hours < "24"))?;
    let is_plain = match text[days.len()..].starts_with('.') {
        true => hours.len() == 2,
        false => clock.split(':').count() == 3 && (hours.len() == 1 || clock.contains(['.', ','])),
    };
    is_plain.then_some((days, clock))
}

fn split(mut rest: &str) -> Option<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    while !rest.is_empty() && parts.len() < UNITS.len() {
        let (sign, unsigned) = split_sign(rest);
        let length = unsigned.find(|c: char| !c.is_ascii_digit() && !".,:-".contains(c));
        let (figure, after) = unsigned.split_at(length.unwrap_or(unsigned.len()));
        let after = after.trim_start();
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let plural = ["(s)", "(S)"].iter().find_map(|ending| after.strip_prefix(ending));
        let after = plural.filter(|_| !unit.is_empty()).unwrap_or(after);
        // An abbreviation may end with a dot.
        let dotted = after.strip_prefix('.').filter(|next| next.is_empty() || next.starts_with([' ', ',']));
        let after = dotted.unwrap_or(after).trim_start();
        if figure.is_empty() {
            return None;
        }
        parts.push(Part { sign, figure, unit, before_comma: after.starts_with(',') });
        rest = after.strip_prefix([',', ';', ':']).filter(|_| !unit.is_empty()).unwrap_or(after).trim_start();
        rest = rest.strip_prefix("and ").unwrap_or(rest);
    }
    (rest.is_empty() && !parts.is_empty()).then_some(parts)
}

impl Part<'_> {
    fn known_unit(&self) -> Option<(&'static str, Size)> {
        let word = self.unit.to_lowercase();
        let find =
            |word: &str| UNITS.iter().find(|(name, others, _)| *name == word || others.contains(&word));
        find(&word).or_else(|| find(word.strip_suffix('s')?)).map(|&(name, _, size)| (name, size))
    }

    fn is_zero(&self) -> bool {
        !self.figure.contains(|c| matches!(c, '1'..='9'))
    }

    fn size(&self) -> Option<Size> {
        self.known_unit().map(|(_, size)| size)
    }
}

/// One part, without its sign.
fn write(
    parts: &[Part<'_>],
    place: usize,
    fields: u16,
    conventions: &mut Conventions,
) -> Result<String, Bad> {
    let (part, next) = (&parts[place], parts.get(place + 1));
    let previous = place.checked_sub(1).map(|place| &parts[place]);
    if is_clock(part.figure) {
        let is_hours = part.size() == Some(Size::Hours)
            && (part.figure.matches(':').count() == 2 || !part.figure.contains(['.', ',']));
        let ends_time = parts[place + 1..].iter().all(|later| later.size() >= Some(Size::Days));
        let is_sound = ends_time && (part.unit.is_empty() || is_hours);
        let lacks_hours =
            fields == MINUTE | SECOND && part.unit.is_empty() && part.figure.matches(':').count() == 1;
        let hours = if lacks_hours { "0:" } else { "" };
        return is_sound.then(|| hours.to_owned() + &part.figure.replace(',', ".")).ok_or(Bad::NotInterval);
    }
    if part.unit.is_empty() {
        // SQL's own forms: years-months, days before a clock, and days before hours.
        let is_months =
            place == 0 && part.figure.split_once('-').is_some_and(|(y, m)| is_digits(y) && is_digits(m));
        let is_days = next.is_some_and(|next| is_clock(next.figure));
        let is_pair = fields == DAY | HOUR
            && matches!(parts, [days, hours] if days.unit.is_empty() && hours.unit.is_empty());
        let follows_minutes = previous.and_then(Part::known_unit).is_some_and(|(unit, _)| unit == "minute");
        let unit = match parts {
            _ if is_months => return Ok(part.figure.to_owned()),
            _ if is_digits(part.figure) && (is_days || (is_pair && place == 0)) => "day",
            [_, _] if is_pair && place == 1 => "hour",
            _ if follows_minutes && next.is_none() && part.sign.is_empty() => "second",
            [_] => FIELDS.iter().find(|(bit, _)| fields & bit != 0).map_or("second", |(_, unit)| unit),
            _ => return Err(Bad::NotInterval),
        };
        return Ok(format!("{} {unit}", number(part.figure, conventions)?));
    }
    let (unit, _) = part.known_unit().ok_or(Bad::NotInterval)?;
    let may_be_months = previous.and_then(Part::size) == Some(Size::Years)
        || next.and_then(Part::size).is_some_and(|size| size >= Size::Hours)
        || (part.unit == "M" && parts.len() == 1);
    if part.unit.eq_ignore_ascii_case("m") && may_be_months {
        return Err(Bad::MinutesOrMonths);
    }
    Ok(format!("{} {unit}", number(part.figure, conventions)?))
}

/// A point never groups, as programs write `1.500 s` in any locale. Only a comma with two readings follows `decimal`.
fn number(text: &str, conventions: &mut Conventions) -> Result<String, Bad> {
    if text.contains('-') {
        return Err(Bad::NotInterval);
    }
    if text.contains('.') {
        return figure::plain(text, Point).ok_or(Bad::NotInterval);
    }
    if figure::is_ambiguous(text) {
        conventions.seen.doubt = true;
        return conventions.number(text);
    }
    figure::plain(text, Point).or_else(|| figure::plain(text, Comma)).ok_or(Bad::NotInterval)
}

/// Whether a minus before the first part, with no sign on the others, is for them all.
fn minus_covers_all(parts: &[Part<'_>], is_compact: bool) -> Result<bool, Bad> {
    match parts {
        [first, others @ ..] if first.sign != "-" || others.iter().any(|part| !part.sign.is_empty()) => {
            Ok(false)
        }
        [] => Ok(false),
        [_, others @ ..] if others.iter().all(Part::is_zero) => Ok(false),
        [clock, ..] if is_clock(clock.figure) => Err(Bad::OpenSign),
        // Python's `-1 day, 23:48:00` is twelve minutes below zero.
        [days, clock] if days.before_comma && days.size() == Some(Size::Days) && is_clock(clock.figure) => {
            Ok(false)
        }
        // SQL's `-0 00:12:00`, Go's `-1h30m`, and `-1 hour 30 minutes`.
        [first, ..] if is_compact || first.size().is_none_or(|size| size <= Size::Hours) => Ok(true),
        _ => Err(Bad::OpenSign),
    }
}
