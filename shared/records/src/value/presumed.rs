//! What a record's numbers say of a decimal point that was only presumed.

use std::ops::BitOrAssign;

use model::catalog::Kind;
use model::options::DecimalMark::{Comma, Point};

use super::figure::{self, is_digits};
use super::money::Amount;

/// What the present record has held.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    /// A number with two readings.
    pub doubt: bool,
    pub point: bool,
    pub comma: bool,
}

impl BitOrAssign for Seen {
    fn bitor_assign(&mut self, other: Self) {
        self.doubt |= other.doubt;
        self.point |= other.point;
        self.comma |= other.comma;
    }
}

impl Seen {
    pub fn shows_any(self) -> bool {
        self.doubt || self.point || self.comma
    }

    /// Notes what a number that has a point or a comma shows. One that needs a decimal comma comes back in plain
    /// form, as it counts only if it fits its column.
    pub(super) fn note(&mut self, text: &str, kind: &Kind, currency: Option<&str>) -> Option<String> {
        let text = match kind {
            _ if *kind == Kind::Money || currency.is_some() => match Amount::parse(text, currency) {
                Ok(Amount { in_dollars: true, number, .. })
                    if !number.contains('.') && figure::plain(number, Point).is_some() =>
                {
                    return None;
                }
                amount => amount.map_or(text, |amount| amount.number),
            },
            _ => text.strip_prefix('-').unwrap_or(text),
        };
        // A whole column may be like this, so it is judged without being copied.
        if let Some((integral, fraction)) = text.split_once('.')
            && is_digits(integral)
            && is_digits(fraction)
        {
            let may_group =
                fraction.len() == 3 && (1..=3).contains(&integral.len()) && !integral.starts_with('0');
            *(if may_group { &mut self.doubt } else { &mut self.point }) = true;
            return None;
        }
        match (figure::plain(text, Point), figure::plain(text, Comma)) {
            (Some(point), Some(comma)) => self.doubt |= point != comma,
            (Some(_), None) => self.point = true,
            (None, comma) => return comma,
        }
        None
    }
}
