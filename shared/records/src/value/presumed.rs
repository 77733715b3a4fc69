//! What a record's numbers say of a decimal point that was only presumed.

use model::catalog::Kind;
use model::options::DecimalMark::{Comma, Point};

use super::money::Amount;
use super::{Values, figure};

/// What the present record has held.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    /// A number with two readings.
    pub doubt: bool,
    pub point: bool,
    pub comma: bool,
}

impl Values {
    /// Notes what a number that has a point or a comma shows.
    #[inline(never)]
    pub(super) fn watch(&mut self, text: &str, kind: &Kind) {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let text = match kind {
            Kind::Money => match Amount::parse(text) {
                Ok(Amount { in_dollars: true, number, .. })
                    if !number.contains('.') && figure::plain(number, Point).is_some() =>
                {
                    return;
                }
                amount => amount.map_or(text, |amount| amount.number),
            },
            _ => text.strip_prefix('-').unwrap_or(text),
        };
        let seen = &mut self.conventions.seen;
        // A whole column may be like this, so it is judged without being copied.
        if let Some((whole, fraction)) = text.split_once('.')
            && is_digits(whole)
            && is_digits(fraction)
        {
            let may_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            *(if may_group { &mut seen.doubt } else { &mut seen.point }) = true;
            return;
        }
        match (figure::plain(text, Point), figure::plain(text, Comma)) {
            (Some(point), Some(comma)) => seen.doubt |= point != comma,
            (Some(_), None) => seen.point = true,
            (None, Some(comma)) => {
                let fits = self.read(&comma, kind).is_ok();
                self.conventions.seen.comma |= fits;
            }
            (None, None) => {}
        }
    }
}
