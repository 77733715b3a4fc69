//! A date and time as written: year first, so that nothing is guessed.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use super::bad::Bad;

/// PostgreSQL counts from here.
pub const EPOCH: DateTime = jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0);
pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

pub enum Zone {
    Unstated,
    /// Seconds east of UTC.
    Offset(i64),
    Named(TimeZone),
}

pub enum Moment {
    /// `local` is what its own clock showed, in microseconds from the epoch.
    At {
        local: i64,
        zone: Zone,
    },
    Infinity {
        negative: bool,
    },
}

impl Moment {
    #[inline]
    pub fn parse(text: &str) -> Result<Self, Bad> {
        let (text, before_christ) = text.strip_suffix(" BC").map_or((text, false), |text| (text, true));
        let mut cursor = Cursor(text.as_bytes());
        let Some((year, month, day)) = cursor.date() else {
            let infinite = text.strip_prefix(['+', '-']).unwrap_or(text).eq_ignore_ascii_case("infinity");
            return infinite
                .then(|| Self::Infinity { negative: text.starts_with('-') })
                .ok_or(Bad::NotMoment);
        };
        let date = Date::new(if before_christ { 1 - year } else { year } as i16, month as i8, day as i8);
        let date = date.ok().filter(|_| year > 0).ok_or(Bad::NoSuchMoment)?;
        let midnight = date.duration_since(EPOCH.date()).as_secs() * SECOND;
        if cursor.0.is_empty() {
            return Ok(Self::At { local: midnight, zone: Zone::Unstated });
        }
        let (hour, minute, micros) = cursor.time().ok_or(Bad::NotMoment)?;
        let time = (hour * 60 + minute) * 60 * SECOND + micros;
        // PostgreSQL takes 24:00:00 and a leap second, and carries them over.
        if minute > 59 || micros > 61 * SECOND || time > DAY {
            return Err(Bad::NoSuchMoment);
        }
        Ok(Self::At { local: midnight + time, zone: cursor.zone().ok_or(Bad::NotMoment)? })
    }
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn take(&mut self, any_of: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| any_of.iter().any(|b| b == *first))?;
        self.0 = rest;
        Some(*first)
    }

    #[inline]
    fn number(&mut self, fewest: usize, most: usize) -> Option<i64> {
        let length = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(length);
        (length >= fewest).then(|| {
            self.0 = rest;
            digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'))
        })
    }

    #[inline]
    fn date(&mut self) -> Option<(i64, i64, i64)> {
        let year = self.number(4, 4)?;
        let Some(mark) = self.take(b"-/.") else {
            return Some((year, self.number(2, 2)?, self.number(2, 2)?));
        };
        let month = self.number(1, 2)?;
        self.take(&[mark])?;
        Some((year, month, self.number(1, 2)?))
    }

    /// The hour, the minute, and the microseconds into that minute.
    #[inline]
    fn time(&mut self) -> Option<(i64, i64, i64)> {
        self.take(b"Tt ")?;
        self.0 = self.0.trim_ascii_start();
        let hour = self.number(1, 2)?;
        let (minute, second) = if self.take(b":").is_some() {
            let minute = self.number(2, 2)?;
            if self.take(b":").is_none() {
                return Some((hour, minute, 0));
            }
            (minute, self.number(2, 2)?)
        } else {
            (self.number(2, 2)?, self.number(2, 2)?)
        };
        let fraction = if matches!(self.0.first(), Some(b'.' | b',')) { self.fraction()? } else { 0 };
        (second <= 60).then_some((hour, minute, second * SECOND + fraction))
    }

    fn fraction(&mut self) -> Option<i64> {
        let digits = self.0[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (fraction, rest) = self.0.split_at(1 + digits);
        self.0 = rest;
        if digits <= 6 {
            return Some(Cursor(&fraction[1..]).number(1, 6)? * 10i64.pow(6 - digits as u32));
        }
        // PostgreSQL rounds to the microsecond through a double, and ties must fall the same way.
        let fraction: f64 = str::from_utf8(fraction).ok()?.replace(',', ".").parse().ok()?;
        Some((fraction * SECOND as f64).round_ties_even() as i64)
    }

    #[inline]
    fn zone(mut self) -> Option<Zone> {
        if self.0.is_empty() {
            return Some(Zone::Unstated);
        }
        if self.0.eq_ignore_ascii_case(b"Z") {
            return Some(Zone::Offset(0));
        }
        let is_digit_or_colon = |byte: &u8| byte.is_ascii_digit() || *byte == b':';
        let text =
            if self.0[1..].iter().all(is_digit_or_colon) { self.0 } else { bare_zone(self.0)?.as_bytes() };
        if text.is_empty() {
            return Some(Zone::Offset(0));
        }
        let minus = text.strip_prefix("−".as_bytes());
        self.0 = minus.unwrap_or(text);
        let Some(sign) = minus.map(|_| b'-').or_else(|| self.take(b"+-")) else {
            // An abbreviation such as CST means different things in different places.
            let name = str::from_utf8(self.0).ok().filter(|name| name.contains('/'))?;
            return TimeZone::get(name).ok().map(Zone::Named);
        };
        let hours = if self.0.len() == 3 { self.number(1, 1)? } else { self.number(1, 2)? };
        let colon = self.take(b":").is_some();
        let minutes = if colon || !self.0.is_empty() { self.number(2, 2)? } else { 0 };
        let seconds = if colon && self.take(b":").is_some() { self.number(2, 2)? } else { 0 };
        let east = (hours * 3600 + minutes * 60 + seconds) * if sign == b'-' { -1 } else { 1 };
        (self.0.is_empty() && hours < 16 && minutes < 60 && seconds < 60).then_some(Zone::Offset(east))
    }
}

/// A zone without the `GMT` before its offset or the name after it, as in `GMT+0100 (CET)`, `+0100 CET` and
/// `+01:00[Europe/Paris]`. Empty for UTC.
fn bare_zone(text: &[u8]) -> Option<&str> {
    let is_spaced = text.starts_with(b" ");
    let text = str::from_utf8(text).ok()?.trim();
    let text = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(text);
    let is_utc = |name: &&str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let utc = ["UTC", "GMT", "Z"].into_iter().find(is_utc);
    let rest = text[utc.map_or(0, str::len)..].trim_start();
    let length = rest.find(|c: char| !c.is_ascii_digit() && !"+-−:".contains(c)).unwrap_or(rest.len());
    let (offset, name) = (&rest[..length], rest[length..].trim_start());
    // Joined to its time, as in `09:00-10:00 CET`, what looks like an offset may be the end of a span.
    let is_apart = is_spaced || matches!(utc, Some("UTC" | "GMT"));
    match (utc, offset) {
        (None, "") => Some(text).filter(|name| !name.is_empty()),
        (Some(_), "") => (name.is_empty() || name == "[UTC]").then_some(""),
        _ => (name.is_empty() || is_zone_id(name) || (is_apart && may_name(name, offset))).then_some(offset),
    }
}

/// Such as `[Europe/Paris]`.
fn is_zone_id(name: &str) -> bool {
    let id = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    id.is_some_and(|id| id == "UTC" || (id.contains('/') && TimeZone::get(id).is_ok()))
}

/// Whether what follows an offset can be its zone's name, and so says nothing more of the moment.
fn may_name(name: &str, offset: &str) -> bool {
    let is_enclosed =
        [('(', ')'), ('[', ']')].iter().any(|&(open, close)| name.starts_with(open) && name.ends_with(close));
    let is_abbreviation = (3..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase());
    let words = name.replace('.', "").to_ascii_uppercase();
    let moves_it =
        words.split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "BC" | "BCE" | "AM" | "PM"));
    (is_enclosed || is_abbreviation || name == offset.trim_end_matches("00")) && !moves_it
}
