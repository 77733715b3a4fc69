//! `numeric`'s binary form: a header, and then groups of four digits, aligned on the point.

use super::bad::Bad;
use super::number::Decimal;

// The limits and the signs of PostgreSQL's `numeric`.
const MOST_INTEGRAL_DIGITS: i64 = 131_072;
const MOST_SCALE: i64 = 16_383;
const NEGATIVE: u16 = 0x4000;
const NAN: [u16; 4] = [0, 0, 0xc000, 0];
const INFINITY: [u16; 4] = [0, 0, 0xd000, 32];
const MINUS_INFINITY: [u16; 4] = [0, 0, 0xf000, 32];

/// A column's precision and scale, if it has them.
type Size = Option<(u16, i16)>;

/// Room to work in.
#[derive(Default)]
pub struct Numerics {
    digits: Vec<u8>,
    bytes: Vec<u8>,
}

impl Numerics {
    #[inline]
    pub fn read(&mut self, text: &str, size: Size) -> Result<&[u8], Bad> {
        self.bytes.clear();
        match Decimal::parse(text) {
            None => self.write(special(text, size)?),
            Some(number) if number.is_abbreviated(text) && matches!(size, Some((_, 0))) => {
                return Err(Bad::Abbreviated);
            }
            Some(number) => {
                self.write_small(&number, size).map_or_else(|| self.write_any(&number, size), Ok)?
            }
        }
        Ok(&self.bytes)
    }

    #[inline]
    fn write<const N: usize>(&mut self, words: [u16; N]) {
        self.bytes.extend_from_slice(words.map(u16::to_be_bytes).as_flattened());
    }

    /// A shortcut for a number that fits both its column and an integer. None for any other.
    #[inline]
    fn write_small(&mut self, number: &Decimal<'_>, size: Size) -> Option<()> {
        let scale = size.map_or(Some(number.fraction.len()), |(_, scale)| scale.try_into().ok())?;
        let places = scale.next_multiple_of(4);
        if number.exponent != 0 || number.integral.len() + places > 18 {
            return None;
        }
        let (kept, dropped) = number.fraction.split_at(scale.min(number.fraction.len()));
        let append = |value, digits: &[u8]| {
            digits.iter().fold(value, |value, digit| value * 10 + u64::from(digit - b'0'))
        };
        let power = |exponent: usize| 10u64.pow(exponent as u32);
        let units = append(append(0, number.integral), kept) * power(scale - kept.len())
            + u64::from(dropped.first() >= Some(&b'5'));
        if size.is_some_and(|(precision, _)| precision <= 18 && units >= power(precision.into())) {
            return None;
        }
        if units == 0 {
            self.write([0, 0, 0, scale as u16]);
            return Some(());
        }
        let (mut rest, mut groups, mut first) = (units * power(places - scale), [0; 5], 5);
        while rest > 0 {
            first -= 1;
            (groups[first], rest) = ((rest % 10_000) as u16, rest / 10_000);
        }
        let (end, weight) =
            (groups.iter().rposition(|&group| group != 0)? + 1, 4 - first as i16 - places as i16 / 4);
        self.write([
            (end - first) as u16,
            weight as u16,
            if number.negative { NEGATIVE } else { 0 },
            scale as u16,
        ]);
        groups[first..end].iter().for_each(|&group| self.write([group]));
        Some(())
    }

    fn write_any(&mut self, number: &Decimal<'_>, size: Size) -> Result<(), Bad> {
        let digits = &mut self.digits;
        digits.clear();
        digits.extend(number.digits().skip_while(|&digit| digit == 0));
        let mut point =
            number.point() - (number.integral.len() + number.fraction.len() - digits.len()) as i64;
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

        let (weight, padding) = ((point - 1).div_euclid(4), 3 - (point - 1).rem_euclid(4) as usize);
        let groups = if digits.is_empty() { 0 } else { (padding + digits.len()).div_ceil(4) };
        let sign = if number.negative && groups > 0 { NEGATIVE } else { 0 };
        self.write([groups as u16, weight as u16, sign, scale.max(0) as u16]);
        for group in 0..groups {
            let digit =
                |place: usize| place.checked_sub(padding).and_then(|place| self.digits.get(place)).copied();
            let value =
                (0..4).fold(0, |value, place| value * 10 + u16::from(digit(group * 4 + place).unwrap_or(0)));
            self.write([value]);
        }
        Ok(())
    }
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

fn special(text: &str, size: Size) -> Result<[u16; 4], Bad> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let infinite = unsigned.eq_ignore_ascii_case("infinity") || unsigned.eq_ignore_ascii_case("inf");
    match size {
        _ if text.eq_ignore_ascii_case("nan") => Ok(NAN),
        _ if !infinite => Err(Bad::NotNumber),
        Some((precision, scale)) => Err(Bad::Overflow { precision, scale }),
        None => Ok(if text.starts_with('-') { MINUS_INFINITY } else { INFINITY }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_shortcut_writes_what_the_long_way_does(
            text in "-?[00004599]{1,12}(\\.[00004599]{0,9})?",
            size in proptest::option::of((1u16..22, -2i16..10)),
        ) {
            let (number, mut short, mut long) = (Decimal::parse(&text).unwrap(), Numerics::default(), Numerics::default());
            let outcome = long.write_any(&number, size);
            match short.write_small(&number, size) {
                Some(()) => prop_assert_eq!((short.bytes, Ok(())), (long.bytes, outcome)),
                None => prop_assert!(outcome.is_err() || text.len() > 6 || size.is_some_and(|(_, scale)| scale < 0)),
            }
        }
    }
}
