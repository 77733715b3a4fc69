//! Dates and timestamps as PostgreSQL counts them, in the import's time zone.

use std::borrow::Cow;

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use model::names::shown;
use model::{Code, Notice};

use super::bad::Bad;
use super::moment::{DAY, EPOCH, Moment, SECOND, Zone};

const EPOCH_IN_UNIX_SECONDS: i64 = 946_684_800;

pub struct Clock {
    /// `None` is UTC.
    zone: Option<TimeZone>,
}

impl Clock {
    pub fn new(zone: Option<&str>) -> Result<Self, Notice> {
        let find = |name| {
            TimeZone::get(name).map_err(|_| {
                let message =
                    format!("There is no timezone {}. Give one such as Europe/Berlin.", shown(name));
                Notice::new(Code::InvalidOption, message)
                    .offer("timezone", model::options::suggested("timezone"))
            })
        };
        Ok(Self { zone: zone.filter(|&name| name != "UTC").map(find).transpose()? })
    }

    #[inline]
    pub fn date(&self, moment: Moment) -> Result<i32, Bad> {
        match moment {
            Moment::Infinity { negative } => Ok(if negative { i32::MIN } else { i32::MAX }),
            Moment::At { local, zone } => {
                let midnight = if local % DAY == 0 { local } else { self.here(local, &zone)? };
                if midnight % DAY == 0 { Ok((in_range(midnight)? / DAY) as i32) } else { Err(Bad::HasTime) }
            }
        }
    }

    #[inline]
    pub fn timestamp(&self, moment: Moment, digits: Option<u8>) -> Result<i64, Bad> {
        match moment {
            Moment::Infinity { negative } => Ok(if negative { i64::MIN } else { i64::MAX }),
            Moment::At { local, zone } => in_range(round(self.here(local, &zone)?, digits)),
        }
    }

    #[inline]
    pub fn timestamptz(&self, moment: Moment, digits: Option<u8>) -> Result<i64, Bad> {
        match moment {
            Moment::Infinity { negative } => Ok(if negative { i64::MIN } else { i64::MAX }),
            Moment::At { local, zone } => in_range(round(self.utc(local, &zone)?, digits)),
        }
    }

    /// Text for a `time`. With no date, an offset can only be converted to a zone that never changes its own.
    pub fn time<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Bad> {
        let is_fixed = |zone: &TimeZone| zone.following(Timestamp::UNIX_EPOCH).next().is_none();
        match time_of_day(text)? {
            (_, Zone::Unstated) if text.contains(',') => Ok(text.replace(',', ".").into()),
            (_, Zone::Unstated) => Ok(text.into()),
            (local, zone @ Zone::Offset(_)) if self.zone.as_ref().is_none_or(is_fixed) => {
                Ok(civil(self.here(local, &zone)?)?.time().to_string().into())
            }
            _ => Err(Bad::HasZone),
        }
    }

    #[inline]
    fn utc(&self, local: i64, zone: &Zone) -> Result<i64, Bad> {
        let zone = match (zone, &self.zone) {
            (Zone::Offset(east), _) => return Ok(local - east * SECOND),
            (Zone::Unstated, None) => return Ok(local),
            (Zone::Named(zone), _) | (Zone::Unstated, Some(zone)) => zone,
        };
        // PostgreSQL's choices, where the clocks skipped this time or showed it twice.
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { after: offset, .. }) = zone.to_ambiguous_timestamp(civil(local)?).offset();
        Ok(local - i64::from(offset.seconds()) * SECOND)
    }

    /// What the clocks of the import's zone showed at that moment.
    fn here(&self, local: i64, zone: &Zone) -> Result<i64, Bad> {
        if matches!(zone, Zone::Unstated) {
            return Ok(local);
        }
        let utc = self.utc(local, zone)?;
        let Some(here) = &self.zone else { return Ok(utc) };
        // The last day of 9999, a common "never", is just past the range of `Timestamp`.
        let instant = Timestamp::from_second(utc.div_euclid(SECOND) + EPOCH_IN_UNIX_SECONDS);
        Ok(utc + i64::from(here.to_offset(instant.unwrap_or(Timestamp::MAX)).seconds()) * SECOND)
    }
}

/// Text for a `timetz`. An offset is written anew, since the server takes `GMT+2` to be west of Greenwich.
pub fn with_zone(text: &str) -> Result<String, Bad> {
    let (local, Zone::Offset(east)) = time_of_day(text)? else { return Ok(text.replace(',', ".")) };
    let clock = |seconds: i64| format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let sign = if east < 0 { '-' } else { '+' };
    Ok(format!("{}.{:06}{sign}{}", clock(local / SECOND), local % SECOND, clock(east.abs())))
}

/// Checks a time with no date.
fn time_of_day(text: &str) -> Result<(i64, Zone), Bad> {
    let time = text.trim_start_matches('T').trim_end();
    match Moment::parse(&format!("2000-01-01 {time}")) {
        Ok(Moment::At { local, zone }) => Ok((local, zone)),
        Err(Bad::NoSuchMoment) => Err(Bad::NoSuchMoment),
        _ => Err(Bad::NotTime),
    }
}

fn civil(micros: i64) -> Result<DateTime, Bad> {
    EPOCH.checked_add(SignedDuration::from_micros(micros)).map_err(|_| Bad::OutOfRange)
}

/// PostgreSQL's calendar starts at Julian day 0.
fn in_range(micros: i64) -> Result<i64, Bad> {
    if micros >= -2_451_545 * DAY { Ok(micros) } else { Err(Bad::OutOfRange) }
}

/// Half away from the epoch, as PostgreSQL does.
fn round(micros: i64, digits: Option<u8>) -> i64 {
    let Some(digits @ 0..6) = digits else { return micros };
    let unit = 10i64.pow(6 - u32::from(digits));
    (micros.abs() + unit / 2) / unit * unit * micros.signum()
}

/// A date or timestamp as text that reads the same under any `DateStyle`. `offset` follows the time.
pub fn written(micros: i64, offset: &str) -> Result<String, Bad> {
    match micros {
        i64::MAX => Ok("infinity".to_owned()),
        i64::MIN => Ok("-infinity".to_owned()),
        _ => {
            let at = civil(micros)?;
            let (year, era) = if at.year() > 0 { (at.year(), "") } else { (1 - at.year(), " BC") };
            Ok(format!("{year:04}-{:02}-{:02} {}{offset}{era}", at.month(), at.day(), at.time()))
        }
    }
}
