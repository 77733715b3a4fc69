//! Integers, floats and `numeric`. Only a float column's value ever passes through a float.

use std::borrow::Cow;
use std::str::FromStr;

use super::bad::Bad;

// The limits and the signs of PostgreSQL's `numeric`.
const MOST_INTEGRAL_DIGITS: i64 = 131_072;
const MOST_SCALE: i64 = 16_383;
const MOST_EXPONENT: u32 = i32::MAX as u32 / 2;
const NEGATIVE: u16 = 0x4000;
const NAN: [u16; 4] = [0, 0, 0xc000, 0];
const INFINITY: [u16; 4] = [0, 0, 0xd000, 32];
const MINUS_INFINITY: [u16; 4] = [0, 0, 0xf000, 32];

/// A number as written.
struct Decimal<'a> {
    negative: bool,
    integral: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Decimal<'a> {
    #[inline]
    fn parse(text: &'a str) -> Option<Self> {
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

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.integral.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// How many of its digits stand before the point.
    fn point(&self) -> i64 {
        self.integral.len() as i64 + self.exponent
    }

    /// Such as `1.23457E+11`, which is how spreadsheets show an id of twelve digits or more.
    #[inline]
    fn is_abbreviated(&self, text: &str) -> bool {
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

/// Writes `numeric`'s binary form. `digits` is room to work in.
pub fn numeric(
    text: &str,
    size: Option<(u16, i16)>,
    digits: &mut Vec<u8>,
    out: &mut Vec<u8>,
) -> Result<(), Bad> {
    let Some(number) = Decimal::parse(text) else {
        out.extend(special(text, size)?.into_iter().flat_map(u16::to_be_bytes));
        return Ok(());
    };
    if number.is_abbreviated(text) && matches!(size, Some((_, 0))) {
        return Err(Bad::Abbreviated);
    }
    digits.clear();
    digits.extend(number.digits().skip_while(|&digit| digit == 0));
    let mut point = number.point() - (number.integral.len() + number.fraction.len() - digits.len()) as i64;
    let scale = size.map_or(number.fraction.len() as i64 - number.exponent, |(_, scale)| scale.into());
    round(digits, &mut point, scale);
    if digits.is_empty() {
        point = 1;
    } else if let Some((precision, scale)) = size
        && point > i64::from(precision) - i64::from(scale)
    {
        return Err(Bad::Overflow { precision, scale });
    }
    if point > MOST_INTEGRAL_DIGITS || scale > MOST_SCALE {
        return Err(Bad::OutOfRange);
    }

    // Groups of four digits, aligned on the point.
    let (weight, padding) = ((point - 1).div_euclid(4), 3 - (point - 1).rem_euclid(4) as usize);
    let groups = if digits.is_empty() { 0 } else { (padding + digits.len()).div_ceil(4) };
    let sign = if number.negative && groups > 0 { NEGATIVE } else { 0 };
    for word in [groups as u16, weight as u16, sign, scale.max(0) as u16] {
        out.extend_from_slice(&word.to_be_bytes());
    }
    let digit = |place: usize| place.checked_sub(padding).and_then(|place| digits.get(place)).copied();
    for group in 0..groups {
        let value =
            (0..4).fold(0, |value, place| value * 10 + u16::from(digit(group * 4 + place).unwrap_or(0)));
        out.extend_from_slice(&value.to_be_bytes());
    }
    Ok(())
}

/// Rounds half away from zero, and leaves no trailing zero.
fn round(digits: &mut Vec<u8>, point: &mut i64, scale: i64) {
    let kept = usize::try_from(*point + scale).ok();
    let up = kept.and_then(|kept| digits.get(kept)).is_some_and(|&digit| digit >= 5);
    digits.truncate(kept.unwrap_or(0));
    while digits.pop_if(|digit| *digit == if up { 9 } else { 0 }).is_some() {}
    match digits.last_mut() {
        Some(last) if up => *last += 1,
        None if up => {
            digits.push(1);
            *point += 1;
        }
        _ => {}
    }
}

fn special(text: &str, size: Option<(u16, i16)>) -> Result<[u16; 4], Bad> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let infinite = unsigned.eq_ignore_ascii_case("infinity") || unsigned.eq_ignore_ascii_case("inf");
    match size {
        _ if text.eq_ignore_ascii_case("nan") => Ok(NAN),
        _ if !infinite => Err(Bad::NotNumber),
        Some((precision, scale)) => Err(Bad::Overflow { precision, scale }),
        None => Ok(if text.starts_with('-') { MINUS_INFINITY } else { INFINITY }),
    }
}
