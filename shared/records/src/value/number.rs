//! Numbers as written, and as integers and floats. Only a float column's value ever passes through a float.

use std::borrow::Cow;
use std::str::FromStr;

use super::bad::Bad;

/// The most that PostgreSQL takes.
const MOST_EXPONENT: u32 = i32::MAX as u32 / 2;

/// A number as written.
pub struct Decimal<'a> {
    pub negative: bool,
    pub integral: &'a [u8],
    pub fraction: &'a [u8],
    pub exponent: i64,
}

impl<'a> Decimal<'a> {
    #[inline]
    pub fn parse(text: &'a str) -> Option<Self> {
        let digits =
            |bytes: &'a [u8]| bytes.split_at(bytes.iter().take_while(|b| b.is_ascii_digit()).count());
        let (integral, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text).as_bytes());
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), digits);
        let exponent: i32 = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => str::from_utf8(exponent).ok()?.parse().ok()?,
            _ => return None,
        };
        let sound = integral.len() + fraction.len() > 0 && exponent.unsigned_abs() <= MOST_EXPONENT;
        sound.then(|| Self { negative: text.starts_with('-'), integral, fraction, exponent: exponent.into() })
    }

    pub fn digits(&self) -> impl Iterator<Item = u8> {
        self.integral.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// How many of its digits stand before the point.
    pub fn point(&self) -> i64 {
        self.integral.len() as i64 + self.exponent
    }

    /// Such as `1.23457E+11`, which is how spreadsheets show an id of twelve digits or more.
    #[inline]
    pub fn is_abbreviated(&self, text: &str) -> bool {
        self.exponent > 10
            && (1..self.exponent).contains(&(self.fraction.len() as i64))
            && text.contains("E+")
    }
}

/// A number that a program wrote, spelt so that it is not taken for one that a spreadsheet has rounded.
pub fn as_exact(text: &str) -> Cow<'_, str> {
    if text.contains('E') { text.to_ascii_lowercase().into() } else { text.into() }
}

#[inline]
pub fn integer<T: TryFrom<i64>>(text: &str) -> Result<T, Bad> {
    text.parse().or_else(|_| integer_valued(text))?.try_into().map_err(|_| Bad::OutOfRange)
}

/// Such as `13.0` or `1e3`.
fn integer_valued(text: &str) -> Result<i64, Bad> {
    let number = Decimal::parse(text).ok_or(Bad::NotInteger)?;
    let before = number.point().max(0) as usize;
    if number.digits().skip(before).any(|digit| digit != 0) {
        return Err(Bad::NotInteger);
    }
    let zeros = before.saturating_sub(number.integral.len() + number.fraction.len());
    if number.is_abbreviated(text) {
        return Err(Bad::Abbreviated);
    }
    let sign = if number.negative { -1 } else { 1 };
    // Twenty zeros overflow any number but 0.
    let mut digits = number.digits().take(before).chain(std::iter::repeat_n(0, zeros.min(20)));
    digits
        .try_fold(0i64, |value, digit| value.checked_mul(10)?.checked_add(sign * i64::from(digit)))
        .ok_or(Bad::OutOfRange)
}

#[inline]
pub fn float<T: FromStr + Into<f64> + Copy>(text: &str) -> Result<T, Bad> {
    let value: T = text.parse().map_err(|_| Bad::NotNumber)?;
    let mut mantissa = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
    let at_an_end = value.into().is_infinite() || value.into() == 0.0;
    if at_an_end && mantissa.any(|byte| matches!(byte, b'1'..=b'9')) {
        Err(Bad::OutOfRange)
    } else {
        Ok(value)
    }
}
