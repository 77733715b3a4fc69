//! Dates and times as people type them, taken apart so that they can be written year first.

use std::borrow::Cow;

use jiff::civil::Date;

use super::bad::Bad;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub struct Typed<'a> {
    year: &'a str,
    /// The day and the month; if `is_open`, perhaps the other way round.
    pair: (i8, i8),
    /// Nothing in its form says which number is the month.
    pub is_open: bool,
    weekday: Option<i8>,
    time: &'a str,
}

impl<'a> Typed<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words = Words(text);
        let weekday = words.name(&WEEKDAYS);
        if weekday.is_some() {
            words.gap();
        }
        let (year, pair, is_open) = if let Some(month) = words.name(&MONTHS) {
            words.gap();
            let day = words.day()?;
            words.gap();
            // C, Java and `date` put the year last: `Tue Jan 16 09:30:00 UTC 2024`.
            if let Some((time, year)) = words.0.rsplit_once(' ')
                && time
                    .split(' ')
                    .next()
                    .is_some_and(|clock| clock.get(1..3).is_some_and(|s| s.contains(':')))
                && Words(year).digits().len() == 4
                && year.len() == 4
            {
                return Some(Self { year, pair: (day, month), is_open: false, weekday, time });
            }
            (words.digits(), (day, month), false)
        } else if Words(words.0).digits().len() == 4 {
            let year = words.digits();
            words.gap();
            let month = words.name(&MONTHS).or_else(|| words.small())?;
            words.gap();
            (year, (words.day()?, month), false)
        } else {
            let (first, mark) = (words.day()?, words.gap());
            let named = words.name(&MONTHS);
            let second = named.or_else(|| words.small())?;
            let is_marked = words.gap() == mark && matches!(mark, "/" | "-" | ".");
            if named.is_none() && !is_marked {
                return None;
            }
            (words.digits(), (first, second), named.is_none())
        };
        // In Hungarian, Korean and Serbian, a date ends with a dot.
        let rest = words.0.strip_prefix('.').unwrap_or(words.0);
        let time = rest.strip_prefix([',', 'T']).unwrap_or(rest).trim_start();
        let is_apart = rest.is_empty() || time.len() < rest.len();
        let time = time.strip_prefix("at ").unwrap_or(time);
        (is_apart && matches!(year.len(), 2 | 4)).then_some(Self { year, pair, is_open, weekday, time })
    }

    /// A year of two digits is the first such year from `years_from` on.
    pub fn year(&self, years_from: Option<u32>) -> Result<i16, Bad> {
        let year: i16 = self.year.parse().map_err(|_| Bad::NotMoment)?;
        if self.year.len() == 4 {
            return Ok(year);
        }
        let from = years_from.and_then(|from| i16::try_from(from).ok()).ok_or(Bad::ShortYear)?;
        Ok(from + (year - from).rem_euclid(100))
    }

    /// `None` if there is no such day.
    pub fn date(&self, year: i16, swapped: bool) -> Option<Date> {
        let (day, month) = if swapped { (self.pair.1, self.pair.0) } else { self.pair };
        let date = Date::new(year, month, day).ok()?;
        self.weekday.is_none_or(|weekday| weekday == date.weekday().to_monday_one_offset()).then_some(date)
    }

    pub fn written(&self, date: Date) -> Result<String, Bad> {
        if self.time.is_empty() {
            return Ok(date.to_string());
        }
        Ok(format!("{date} {}", on_24_hours(self.time)?))
    }
}

pub fn is_month(word: &str) -> bool {
    Words(word).name(&MONTHS).is_some()
}

/// Whether the date order decides what it means, as for `03/04/2024`.
pub fn is_swappable(text: &str) -> bool {
    Typed::parse(text).is_some_and(|Typed { pair: (one, other), is_open, .. }| {
        is_open && one != other && one.max(other) <= 12
    })
}

/// Rewrites a time such as `2:30 PM` or `2 p.m. UTC`, and leaves any other text alone.
pub fn on_24_hours(text: &str) -> Result<Cow<'_, str>, Bad> {
    let mut words = Words(text);
    let Some(hour) = words.small() else { return Ok(text.into()) };
    let minutes = words.run(|c| c.is_ascii_digit() || matches!(c, ':' | '.'));
    words.run(char::is_whitespace);
    let half = match &*words.run(|c| c.is_ascii_alphabetic() || c == '.').to_ascii_lowercase() {
        "am" | "a.m." => 0,
        "pm" | "p.m." => 12,
        _ => return Ok(text.into()),
    };
    if hour > 12 || (hour == 0 && half == 12) {
        return Err(Bad::NoSuchMoment);
    }
    let minutes = if minutes.is_empty() { ":00" } else { minutes };
    Ok(format!("{:02}{minutes}{}", hour % 12 + half, words.0).into())
}

struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn run(&mut self, of: impl Fn(char) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.find(|c| !of(c)).unwrap_or(self.0.len()));
        run
    }

    fn digits(&mut self) -> &'a str {
        self.run(|c| c.is_ascii_digit())
    }

    fn small(&mut self) -> Option<i8> {
        Some(self.digits()).filter(|digits| digits.len() <= 2)?.parse().ok()
    }

    fn day(&mut self) -> Option<i8> {
        let day = self.small()?;
        let ending = ["st", "nd", "rd", "th"].iter().find_map(|ending| self.0.strip_prefix(ending));
        self.0 = ending.unwrap_or(self.0);
        Some(day)
    }

    /// Passes what stands between two parts, and gives its punctuation.
    fn gap(&mut self) -> &'a str {
        self.run(|c| c.is_whitespace() || matches!(c, '/' | '-' | '.' | ',')).trim()
    }

    /// The place, from 1, of the name that three letters or more begin.
    fn name(&mut self, names: &[&str]) -> Option<i8> {
        let word = Words(self.0).run(|c| c.is_ascii_alphabetic());
        let begins =
            |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        let (_, place) = names.iter().zip(1..).find(|(name, _)| word.len() >= 3 && begins(name))?;
        self.0 = &self.0[word.len()..];
        Some(place)
    }
}
