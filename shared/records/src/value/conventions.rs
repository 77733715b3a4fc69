//! Reading by the import's `decimal` and `date_order`, and noting what each value says of them.

use model::options::{DateOrder, DecimalMark, Options};

use super::bad::Bad;
use super::calendar::Typed;
use super::figure;
use super::moment::Moment;
use super::money::Amount;
use super::presumed::Seen;

/// What a value shows: the one convention under which it can be read, or `None` if either would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    Decimal(Option<DecimalMark>),
    DateOrder(Option<DateOrder>),
}

impl Shows {
    pub fn is_doubt(self) -> bool {
        matches!(self, Self::Decimal(None) | Self::DateOrder(None))
    }
}

#[derive(Debug)]
pub struct Clue {
    pub shows: Shows,
    pub value: String,
}

#[derive(Default)]
pub struct Conventions {
    decimal: Option<DecimalMark>,
    date_order: Option<DateOrder>,
    years_from: Option<u32>,
    pub currency: Option<String>,
    /// Whether `1.500` has a decimal point, while `decimal` is open.
    presumes_point: bool,
    /// Kept only while the conventions are being detected.
    pub clues: Option<Vec<Clue>>,
    /// The point was only presumed, so what numbers show of it is noted in `seen`.
    pub is_watching: bool,
    pub seen: Seen,
}

impl Conventions {
    pub fn new(options: &Options, presumes_point: bool) -> Self {
        let Options { decimal, date_order, years_from, .. } = *options;
        Self {
            decimal,
            date_order,
            years_from,
            currency: options.currency.clone(),
            presumes_point,
            ..Self::default()
        }
    }

    /// From now on, a value that depends on an open convention leaves a clue, and is not refused for it.
    pub fn gather_clues(&mut self) {
        (self.clues, self.presumes_point) = (Some(Vec::new()), false);
    }

    /// Whether a number that PostgreSQL could read means what it would mean there.
    #[inline]
    pub fn has_point(&self) -> bool {
        self.decimal.map_or(self.presumes_point, |mark| mark == DecimalMark::Point)
    }

    /// Whether the `currency` option may have put something around this number.
    #[inline]
    pub fn may_have_currency(&self, text: &str) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        self.currency.is_some()
            && !(text.strip_prefix('-').unwrap_or(text).starts_with(is_digit) && text.ends_with(is_digit))
    }

    /// The number in plain form. Text that is a number under neither mark comes back as it is.
    pub fn number(&mut self, text: &str) -> Result<String, Bad> {
        if let Some(plain) = self.decimal.and_then(|mark| figure::plain(text, mark)) {
            return Ok(plain);
        }
        let readings = (figure::plain(text, DecimalMark::Point), figure::plain(text, DecimalMark::Comma));
        let (plain, mark) = match (readings, self.decimal) {
            ((None, None), _) => return Ok(text.to_owned()),
            (_, Some(mark)) => return Err(Bad::OtherDecimal(mark)),
            ((Some(point), Some(comma)), _) if point == comma => return Ok(point),
            ((Some(point), Some(_)), _) if self.presumes_point && text.contains('.') => return Ok(point),
            // Zero fits every column, so that the record is judged by its other values.
            ((Some(_), Some(_)), _) if self.clues.is_some() => ("0".to_owned(), None),
            ((Some(_), Some(_)), _) => return Err(Bad::OpenDecimal),
            ((Some(point), None), _) => (point, Some(DecimalMark::Point)),
            // Other chunks may already have taken a point for the decimal mark.
            _ if self.presumes_point => return Err(Bad::OtherDecimal(DecimalMark::Point)),
            ((None, Some(comma)), _) => (comma, Some(DecimalMark::Comma)),
        };
        self.note(Shows::Decimal(mark), text);
        Ok(plain)
    }

    /// As `number`, for one that may have a currency or stand in brackets.
    pub fn amount(&mut self, text: &str) -> Result<String, Bad> {
        let Amount { negative, in_dollars, number } = Amount::parse(text, self.currency.as_deref())?;
        let in_dollars = (in_dollars && self.decimal.is_none() && !number.contains('.'))
            .then(|| figure::plain(number, DecimalMark::Point))
            .flatten();
        let plain = in_dollars.map_or_else(|| self.number(number), Ok)?;
        if plain.contains([',', '$']) {
            return Err(Bad::NotMoney);
        }
        Ok(if negative { format!("-{plain}") } else { plain })
    }

    #[inline]
    pub fn moment(&mut self, text: &str) -> Result<Moment, Bad> {
        Moment::parse(text).or_else(|bad| self.typed_moment(text, bad))
    }

    /// `bad` is what it has against it as a date with its year first.
    fn typed_moment(&mut self, text: &str, bad: Bad) -> Result<Moment, Bad> {
        let read = match bad {
            Bad::NotMoment => self.year_first(text).and_then(|text| Moment::parse(&text)),
            bad => Err(bad),
        };
        read.map_err(|bad| Bad::of_count(text).unwrap_or(bad))
    }

    fn year_first(&mut self, text: &str) -> Result<String, Bad> {
        let typed = Typed::parse(text).ok_or(Bad::NotMoment)?;
        let year = typed.year(self.years_from)?;
        let day_first = typed.date(year, false);
        let month_first = if typed.is_open { typed.date(year, true) } else { day_first };
        let (date, order) = match (day_first, month_first, self.date_order) {
            (None, None, _) => return Err(Bad::NoSuchMoment),
            (Some(date), _, Some(DateOrder::Dmy)) | (_, Some(date), Some(DateOrder::Mdy)) => {
                return typed.written(date);
            }
            (.., Some(order)) => return Err(Bad::OtherDateOrder(order)),
            (Some(one), Some(other), None) if one == other => return typed.written(one),
            (Some(date), Some(_), None) if self.clues.is_some() => (date, None),
            (Some(_), Some(_), None) => return Err(Bad::OpenDateOrder),
            (Some(date), None, None) => (date, Some(DateOrder::Dmy)),
            (None, Some(date), None) => (date, Some(DateOrder::Mdy)),
        };
        self.note(Shows::DateOrder(order), text);
        typed.written(date)
    }

    fn note(&mut self, shows: Shows, value: &str) {
        if let Some(clues) = &mut self.clues {
            clues.push(Clue { shows, value: value.to_owned() });
        }
    }
}
