//! A place in a listing.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use sqlx::postgres::PgTypeInfo;
use sqlx::postgres::types::Oid;
use uuid::Uuid;

/// A `timestamptz` as PostgreSQL holds it, in microseconds from 2000. Any stored time fits, `infinity` too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::Encode, sqlx::Decode)]
pub(super) struct Moment(i64);

impl Moment {
    pub const FIRST: Self = Self(i64::MIN);
    const LAST: Self = Self(i64::MAX);
    const FINITE: std::ops::Range<i64> = -211_813_488_000_000_000..9_223_371_331_200_000_000;
    const YEAR_2000: i64 = 946_684_800_000_000;
}

impl From<Timestamp> for Moment {
    fn from(time: Timestamp) -> Self {
        Self((time.as_microsecond() - Self::YEAR_2000).max(Self::FINITE.start))
    }
}

impl sqlx::Type<sqlx::Postgres> for Moment {
    fn type_info() -> PgTypeInfo {
        const TIMESTAMPTZ: Oid = Oid(1184);
        PgTypeInfo::with_oid(TIMESTAMPTZ)
    }
}

/// The last row that was read. The id orders rows of the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub(super) time: Moment,
    pub(super) id: Uuid,
}

impl Cursor {
    pub(super) const TOP: Self = Self { time: Moment::LAST, id: Uuid::max() };

    /// Leaves out the rows of this time and later.
    pub(super) fn before(time: Timestamp) -> Self {
        Self { time: time.into(), id: Uuid::nil() }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{}", self.time.0, self.id.simple())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not a cursor")]
pub struct NotACursor;

impl FromStr for Cursor {
    type Err = NotACursor;

    fn from_str(text: &str) -> Result<Self, NotACursor> {
        let (time, id) = text.split_at_checked(16).ok_or(NotACursor)?;
        let time = Moment(u64::from_str_radix(time, 16).map_err(|_| NotACursor)?.cast_signed());
        if !Moment::FINITE.contains(&time.0) && time != Moment::FIRST && time != Moment::LAST {
            return Err(NotACursor);
        }
        Ok(Self { time, id: id.parse().map_err(|_| NotACursor)? })
    }
}
