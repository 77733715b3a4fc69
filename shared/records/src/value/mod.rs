//! Reads one value into the cell that PostgreSQL would store, by the import's conventions.

mod bad;
mod bytes;
mod calendar;
mod conventions;
mod figure;
mod formatting;
mod given;
mod interval;
mod literal;
mod moment;
mod money;
mod number;
mod numeric;
mod pieces;
mod presumed;
mod rule;
mod time;
mod typed;

use std::borrow::Cow;

use model::Notice;
use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::options::Options;

pub use bad::Bad;
pub use calendar::{is_month, is_swappable};
use conventions::Conventions;
pub use conventions::{Clue, Shows};
pub use figure::{holds_ambiguous, is_ambiguous, is_number};
use given::trim;
pub use given::{Given, text_of};
use literal::ReadPart;
use moment::DAY;
use numeric::Numerics;
pub use pieces::{json_pieces, pieces};
pub use presumed::Seen;
pub use rule::{OwnTexts, Rule, keeps_blank, trims};
use time::Clock;

pub struct Values {
    pub conventions: Conventions,
    null: Option<String>,
    clock: Clock,
    numerics: Numerics,
}

impl Values {
    pub fn new(options: &Options, presumes_point: bool) -> Result<Self, Notice> {
        let clock = Clock::new(options.timezone.as_deref())?;
        let conventions = Conventions::new(options, presumes_point);
        Ok(Self { conventions, null: options.null.clone(), clock, numerics: Numerics::default() })
    }

    /// Puts the value at `row`, and says whether `truncate_bytes` cut it.
    #[inline(always)]
    pub fn put(
        &mut self,
        given: Given<'_>,
        kind: &Kind,
        truncate_bytes: Option<u32>,
        cells: &mut Cells,
        row: usize,
    ) -> Result<bool, Bad> {
        let unescaped;
        let text = match given {
            Given::Bare("") | Given::Json("null") => None,
            // As in COPY, quotes keep text from meaning NULL.
            Given::Quoted(text) if kind.is_text() => Some(text),
            Given::Bare(text) if kind.is_text() => self.unless_null(text),
            Given::Bare(text) | Given::Quoted(text) => self.unless_null(trim(text)).filter(|t| !t.is_empty()),
            Given::Exact(text) => Some(text),
            Given::Json(json) if *kind == Kind::Json => Some(json),
            Given::Json(json) if matches!(kind, Kind::Array(_)) && json.starts_with('{') => {
                return Err(Bad::NotArray);
            }
            Given::Json(json) => {
                unescaped = text_of(json).ok_or(Bad::Surrogate)?;
                self.unless_null(if kind.is_text() { &unescaped } else { trim(&unescaped) })
            }
        };
        let Some(uncut) = text else {
            cells.put(row, Cell::Null);
            return Ok(false);
        };
        let text = match truncate_bytes {
            Some(most) if kind.is_text() => &uncut[..uncut.floor_char_boundary(most as usize)],
            _ => uncut,
        };
        let is_figure = || is_number(kind) && given.is_text();
        if self.conventions.is_watching && is_figure() {
            self.watch(text, kind);
        }
        let outcome =
            if (!self.conventions.has_point() || self.conventions.may_have_currency(text)) && is_figure() {
                self.put_figure(text, kind, cells, row)
            } else {
                match self.put_plain(text, kind, cells, row) {
                    Err(Bad::NotInteger | Bad::NotNumber | Bad::NotMoney) if is_figure() => {
                        self.put_figure(text, kind, cells, row)
                    }
                    Err(Bad::Abbreviated) if is_number(kind) && !given.is_text() => {
                        self.put_plain(&number::as_exact(text), kind, cells, row)
                    }
                    outcome => outcome,
                }
            };
        outcome.map_err(|bad| self.explain(bad, text, kind))?;
        Ok(text.len() < uncut.len())
    }

    #[cold]
    fn explain(&self, bad: Bad, text: &str, kind: &Kind) -> Bad {
        bad.in_view_of(text, kind, self.conventions.currency.as_deref())
    }

    /// Whether it is the `null` option's text.
    #[inline]
    pub fn is_null(&self, text: &str) -> bool {
        self.null.as_deref() == Some(text)
    }

    #[inline]
    fn unless_null<'a>(&self, text: &'a str) -> Option<&'a str> {
        (!self.is_null(text)).then_some(text)
    }

    /// `text` is already trimmed, unless its kind is text.
    fn put_plain(&mut self, text: &str, kind: &Kind, cells: &mut Cells, row: usize) -> Result<(), Bad> {
        // A copy of this in each arm knows the size of its value.
        macro_rules! put {
            ($bytes:expr) => {
                cells.put(row, Cell::Value($bytes.as_ref()))
            };
        }
        match *kind {
            Kind::Text { limit, padded } => put!(fit(without_nul(text)?, limit, padded)?),
            Kind::Bool => put!([u8::from(boolean(text)?)]),
            Kind::Int2 => put!(number::integer::<i16>(text)?.to_be_bytes()),
            Kind::Int4 => put!(number::integer::<i32>(text)?.to_be_bytes()),
            Kind::Int8 => put!(number::integer::<i64>(text)?.to_be_bytes()),
            Kind::Float4 => put!(number::float::<f32>(text)?.to_be_bytes()),
            Kind::Float8 => put!(number::float::<f64>(text)?.to_be_bytes()),
            Kind::Numeric(size) => put!(self.numerics.read(text, size)?),
            Kind::Date => put!(self.clock.date(self.conventions.moment(text)?)?.to_be_bytes()),
            Kind::Timestamp(digits) => {
                put!(self.clock.timestamp(self.conventions.moment(text)?, digits)?.to_be_bytes())
            }
            Kind::TimestampTz(digits) => {
                put!(self.clock.timestamptz(self.conventions.moment(text)?, digits)?.to_be_bytes())
            }
            Kind::Uuid => put!(uuid::Uuid::try_parse(text).map_err(|_| Bad::NotUuid)?),
            _ => put!(self.input_text(text, kind)?),
        }
        Ok(())
    }

    /// What [`Self::put_plain`] would put.
    fn read(&mut self, text: &str, kind: &Kind) -> Result<Vec<u8>, Bad> {
        let mut cells = Cells::default();
        self.put_plain(text, kind, &mut cells, 0)?;
        Ok(cells.get(0).value().unwrap_or_default().to_vec())
    }
}

impl ReadPart for Values {
    fn input_text<'a>(&'a mut self, text: &'a str, kind: &Kind) -> Result<Cow<'a, [u8]>, Bad> {
        let written = match *kind {
            Kind::Bool => boolean(text)?.to_string(),
            Kind::Int2 => number::integer::<i16>(text)?.to_string(),
            Kind::Int4 => number::integer::<i32>(text)?.to_string(),
            Kind::Int8 => number::integer::<i64>(text)?.to_string(),
            Kind::Date => match self.clock.date(self.conventions.moment(text)?)? {
                i32::MIN | i32::MAX => text.to_owned(),
                days => time::written(i64::from(days) * DAY, "")?,
            },
            Kind::Timestamp(digits) => {
                time::written(self.clock.timestamp(self.conventions.moment(text)?, digits)?, "")?
            }
            Kind::TimestampTz(digits) => {
                time::written(self.clock.timestamptz(self.conventions.moment(text)?, digits)?, "+00")?
            }
            Kind::Uuid => uuid::Uuid::try_parse(text).map_err(|_| Bad::NotUuid)?.to_string(),
            Kind::Float4 => return number::float::<f32>(text).map(|_| text.as_bytes().into()),
            Kind::Float8 => return number::float::<f64>(text).map(|_| text.as_bytes().into()),
            Kind::Numeric(size) => return self.numerics.read(text, size).map(|_| text.as_bytes().into()),
            Kind::Text { limit, padded } => {
                return Ok(fit(without_nul(text)?, limit, padded)?.as_bytes().into());
            }
            Kind::ShortText(limit) if text.len() > limit as usize => return Err(Bad::TooManyBytes { limit }),
            Kind::Json | Kind::ShortText(_) | Kind::OtherText | Kind::Other => {
                return Ok(without_nul(text)?.as_bytes().into());
            }
            Kind::Array(_) | Kind::Range(_) | Kind::Multirange(_) | Kind::Composite(_) => {
                return Ok(literal::rewrite(self, without_nul(text)?, kind)?.into());
            }
            Kind::Time => self.clock.time(&calendar::on_24_hours(text)?)?.into_owned(),
            Kind::TimeTz => time::with_zone(&calendar::on_24_hours(text)?)?,
            Kind::Interval(fields) => interval::plain(text, fields, &mut self.conventions)?,
            Kind::Bytes => bytes::plain(without_nul(text)?)?.into_owned(),
            Kind::Money => money::plain(text)?,
        };
        Ok(Cow::Owned(written.into_bytes()))
    }
}

/// What would be staged for a value that is written as PostgreSQL prints it. `None` if it cannot be read.
pub fn staged_form(text: &str, kind: &Kind) -> Option<Vec<u8>> {
    Values::new(&Options::default(), true).ok()?.read(text, kind).ok()
}

/// A param or a constant as text that leaves PostgreSQL nothing to guess or drop, or else what is wrong with it.
///
/// No option applies: a client could otherwise move the scope that its token pins.
pub fn unmistakable(text: &str, kind: &Kind) -> Result<String, String> {
    if !kind.can_be_misread() {
        return without_nul(text).map(str::to_owned).map_err(|bad| bad.message(text, kind));
    }
    let mut values = Values::new(&Options::default(), true).map_err(|notice| notice.message)?;
    match values.input_text(text, kind) {
        Ok(read) => Ok(String::from_utf8_lossy(&read).into_owned()),
        Err(bad) => Err(bad.own_message(text, kind)),
    }
}

#[inline]
fn without_nul(text: &str) -> Result<&str, Bad> {
    if memchr::memchr(0, text.as_bytes()).is_some() { Err(Bad::Nul) } else { Ok(text) }
}

/// PostgreSQL drops spaces past the limit, and refuses anything else there.
#[inline]
fn fit(text: &str, limit: Option<u32>, padded: bool) -> Result<&str, Bad> {
    let Some(limit) = limit else { return Ok(text) };
    let text = if padded { text.trim_end_matches(' ') } else { text };
    if text.len() <= limit as usize {
        return Ok(text);
    }
    match text.char_indices().nth(limit as usize) {
        None => Ok(text),
        Some((end, _)) if text[end..].bytes().all(|byte| byte == b' ') => Ok(&text[..end]),
        Some(_) => Err(Bad::TooLong { limit }),
    }
}

#[inline]
fn boolean(text: &str) -> Result<bool, Bad> {
    let among = |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "t", "1", "yes", "y", "on"]) {
        Ok(true)
    } else if among(["false", "f", "0", "no", "n", "off"]) {
        Ok(false)
    } else {
        Err(Bad::NotBoolean)
    }
}
