//! Decides `decimal` and `date_order` from what a file's first records prove.

use std::fmt::Display;

use model::layout::{Download, Layout};
use model::names::shown;
use model::options::{DecimalMark, Options, suggested};
use model::plan::Plan;
use model::tally::{is_slip, outweighs};
use model::{Code, Notice};

use crate::fields::{Parsed, Stage};
use crate::formats;
use crate::reader::{Detected, Sample};
use crate::repair::Note;
use crate::value::{Clue, Shows};

/// A file whose layout is known, and whose `decimal` and `date_order` are yet to be settled.
#[derive(Debug)]
pub struct Unsettled {
    found: Detected,
    first_records: Parsed,
    /// They are all of the file.
    is_all: bool,
    /// How the original of a file of rejects was read.
    note: Note,
}

impl Unsettled {
    pub(super) fn new(
        sample: &Sample,
        note: Note,
        found: Detected,
        options: &mut Options,
    ) -> Result<Self, Notice> {
        options.timezone = options.timezone.take().or(note.options.timezone.clone());
        options.years_from = options.years_from.or(note.options.years_from);
        let mut stage = Stage::new(&found.plan, &found.layout, options, sample.chunk.first_index)?;
        stage.gather_clues();
        formats::reader(&found.layout).read(&sample.chunk, options, &mut stage);
        let first_records = stage.into_sample();
        Ok(Self { found, first_records, is_all: sample.is_all, note })
    }

    pub fn layout(&self) -> &Layout {
        &self.found.layout
    }

    /// The first records, if the filter must be run over them before `settle`.
    pub fn to_filter(&mut self) -> Option<(&Plan, &mut Parsed)> {
        let matters = self.found.plan.filter.is_some() && self.first_records.has_clue_to_filter();
        matters.then_some((&self.found.plan, &mut self.first_records))
    }

    /// Writes what the first records prove into `options`.
    pub fn settle(mut self, options: &mut Options) -> Result<Detected, Notice> {
        decide(&self.first_records.clues(), self.is_all, &self.note, &mut self.found, options)?;
        Ok(self.found)
    }
}

fn decide(
    clues: &[(u64, &Clue)],
    is_all: bool,
    note: &Note,
    Detected { layout, plan, is_partial, .. }: &mut Detected,
    options: &mut Options,
) -> Result<(), Notice> {
    let presumes_point = layout.presumes_point();
    if options.date_order.is_none() {
        let case = Case::new(&DATE_ORDER, clues, is_all, |shows| match shows {
            Shows::DateOrder(order) => Some(order),
            Shows::Decimal(_) => None,
        });
        options.date_order = case.verdict(note.options.date_order)?;
    }
    if options.decimal.is_some() {
        return Ok(());
    }
    let case = Case::new(&DECIMAL, clues, is_all, |shows| match shows {
        Shows::Decimal(mark) => Some(mark),
        Shows::DateOrder(_) => None,
    });
    let presumes = presumes_point && !note.doubts_decimal && note.options.decimal.is_none();
    options.decimal = if presumes { case.presuming_point() } else { case.verdict(note.options.decimal) }?;

    // A later reject may have been read in another way than the first ones.
    let is_proved = case.sides.iter().any(|(side, _)| Some(*side) == options.decimal);
    let in_use = options.decimal.or(presumes_point.then_some(DecimalMark::Point));
    let others =
        [DecimalMark::Point, DecimalMark::Comma].map(Some).into_iter().filter(|&mark| mark != in_use);
    if *is_partial
        && let Some(sheet) = layout.sheet_mut().or(plan.download.as_mut().and_then(Download::sheet_mut))
    {
        sheet.unsure_decimals = others.chain((!is_proved).then_some(None)).collect();
    }
    // Later records may disprove a point that nothing has proved.
    plan.presumes_decimal = presumes_point && !is_all && !is_proved && note.options.decimal.is_none();
    Ok(())
}

struct Question {
    code: Code,
    option: &'static str,
    remedy: &'static str,
}

const DATE_ORDER: Question = Question {
    code: Code::AmbiguousDateOrder,
    option: "date_order",
    remedy: "Give date_order=dmy if the day comes first, or date_order=mdy if the month does.",
};

const DECIMAL: Question = Question {
    code: Code::AmbiguousDecimal,
    option: "decimal",
    remedy: "Give decimal=. if a point stands before the decimals, or decimal=, if a comma does.",
};

/// A line, and a value on it.
type Witness<'a> = (u64, &'a str);

/// What the sample says of one option. A line counts once for each side.
struct Case<'a, T> {
    question: &'static Question,
    /// The best proved side comes first, and of equals the earlier.
    sides: Vec<(T, Vec<Witness<'a>>)>,
    doubts: Vec<Witness<'a>>,
    /// The sample is all of the file.
    is_all: bool,
}

impl<'a, T: Copy + PartialEq + Display> Case<'a, T> {
    fn new(
        question: &'static Question,
        clues: &[(u64, &'a Clue)],
        is_all: bool,
        bearing: impl Fn(Shows) -> Option<Option<T>>,
    ) -> Self {
        let (mut sides, mut doubts) = (Vec::<(T, Vec<Witness<'a>>)>::new(), Vec::new());
        for (line, clue) in clues {
            let witness = (*line, clue.value.as_str());
            match bearing(clue.shows) {
                Some(Some(side)) => match sides.iter_mut().find(|(known, _)| *known == side) {
                    Some((_, witnesses)) => witnesses.push(witness),
                    None => sides.push((side, vec![witness])),
                },
                Some(None) => doubts.push(witness),
                None => {}
            }
        }
        sides.iter_mut().for_each(|(_, witnesses)| witnesses.dedup_by_key(|(line, _)| *line));
        sides.sort_by_key(|(_, witnesses)| std::cmp::Reverse(witnesses.len()));
        Self { question, sides, doubts, is_all }
    }

    /// `noted` is how the original of a file of rejects was read.
    fn verdict(&self, noted: Option<T>) -> Result<Option<T>, Notice> {
        // Where every value speaks for itself, a wrong choice can reject one but never misread it.
        let is_harmless = self.is_all && self.doubts.is_empty();
        match &self.sides[..] {
            _ if noted.is_some() && !is_harmless => Ok(noted),
            [] => self.doubts.first().map_or(Ok(None), |&doubt| Err(self.unproved(doubt))),
            [(side, _)] => Ok(Some(*side)),
            [(side, most), (other, fewer), ..] => {
                if outweighs(most.len() as u64, fewer.len() as u64) || is_harmless {
                    return Ok(Some(*side));
                }
                Err(self.disputed((*side, most[0]), (*other, fewer[0])))
            }
        }
    }

    fn unproved(&self, (line, value): Witness<'_>) -> Notice {
        let &Question { code, option, remedy } = self.question;
        let message = format!(
            "{} on line {line} can be read in two ways, and the first records do not prove which. {remedy}",
            shown(value)
        );
        Notice::new(code, message).offer(option, suggested(option))
    }

    fn disputed(&self, one: (T, Witness<'_>), other: (T, Witness<'_>)) -> Notice {
        let &Question { code, option, remedy } = self.question;
        let [one, other] = [one, other].map(|(side, (line, value))| {
            format!("{} on line {line} suggests \"{option}={side}\"", shown(value))
        });
        Notice::new(code, format!("The first records disagree: {one}, but {other}. {remedy}"))
            .offer(option, suggested(option))
    }
}

impl Case<'_, DecimalMark> {
    fn presuming_point(&self) -> Result<Option<DecimalMark>, Notice> {
        let (points, commas): (Vec<Witness<'_>>, Vec<_>) =
            self.doubts.iter().copied().partition(|(_, value)| value.contains('.'));
        match (&self.sides[..], commas.first()) {
            ([], Some(&doubt)) => Err(self.unproved(doubt)),
            ([], None) => Ok(points.first().map(|_| DecimalMark::Point)),
            // One slip of the finger must not make a whole column a thousand times larger.
            ([(DecimalMark::Comma, proof)], _) if is_slip(proof.len() as u64, points.len() as u64) => {
                Err(self.disputed((DecimalMark::Point, points[0]), (DecimalMark::Comma, proof[0])))
            }
            _ => self.verdict(None),
        }
    }
}
