//! How the original was read. A sheet tells it at the end of `_error`, where it survives a spreadsheet.
//!
//! The records that proved a convention were not rejected, so the rejects alone may prove nothing.

use model::layout::Layout;
use model::options::{DecimalMark, Options, suggested};
use model::plan::Plan;
use model::{Code, ImportId, Notice};

const OPENING: &str = " [read with ";
const DOUBT: &str = "?";
const ORIGINAL: &str = "import";
const NAMES: [&str; 4] = ["decimal", "date_order", "years_from", "timezone"];

/// How an import read its file.
pub struct Reading {
    pub plan: Plan,
    pub layout: Layout,
    pub options: Options,
    pub import: Option<ImportId>,
}

impl Reading {
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Self {
        Self { plan: plan.clone(), layout: layout.clone(), options: options.clone(), import: None }
    }

    /// How it read a record. `own` is the note that the record came with, if any.
    pub fn note(&self, own: &Note) -> Note {
        let sheet = self.plan.sheet(&self.layout);
        let has_come_back = self.plan.download.is_some() || sheet.is_some_and(|sheet| sheet.is_partial);
        let original = self.plan.occurrence().and(if has_come_back { own.original } else { self.import });
        let mut note = Note { options: self.options.clone(), doubts_decimal: false, original };
        if note.options.decimal.is_none() || sheet.is_some_and(|sheet| own.is_among(&sheet.unsure_decimals)) {
            (note.options.decimal, note.doubts_decimal) = (own.options.decimal, own.doubts_decimal);
        }
        note
    }
}

#[derive(Debug, Default)]
pub struct Note {
    pub options: Options,
    /// `1.500` was ambiguous in the original, so it is in the rejects, whatever their delimiter.
    pub doubts_decimal: bool,
    /// Under `occurrence`: the import of the first file, among whose records this one is counted.
    pub original: Option<ImportId>,
}

impl Note {
    /// Whether it tells one of these decimal marks, where `None` is doubt.
    pub fn is_among(&self, marks: &[Option<DecimalMark>]) -> bool {
        (self.doubts_decimal || self.options.decimal.is_some()) && marks.contains(&self.options.decimal)
    }

    /// Reads what `settings` wrote.
    pub fn parse(settings: &str) -> Self {
        let mut note = Self::default();
        for (name, text) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
            note.doubts_decimal |= (name, text) == ("decimal", DOUBT);
            if name == ORIGINAL {
                note.original = text.parse().ok();
            } else if NAMES.contains(&name) {
                // One that was mistyped says nothing.
                _ = note.options.set(name, text);
            }
        }
        note
    }

    pub fn in_error(error: &str) -> Self {
        let told = error.strip_suffix(']').and_then(|rest| rest.rsplit_once(OPENING));
        Self::parse(told.map_or("", |(_, settings)| settings))
    }

    /// What a file's notes say between them. They may differ only where an option is `given`.
    pub fn join(notes: impl IntoIterator<Item = Self>, given: &Options) -> Result<Self, Notice> {
        let (mut all, given) = (Self::default(), told(given));
        for note in notes {
            all.doubts_decimal |= note.doubts_decimal;
            for (place, pair) in told(&all.options).into_iter().zip(told(&note.options)).enumerate() {
                match pair {
                    (None, Some(text)) => all.options.set(NAMES[place], &text)?,
                    (Some(one), Some(other)) if one != other && given[place].is_none() => {
                        return Err(mixed(NAMES[place], &one, &other));
                    }
                    _ => {}
                }
            }
        }
        Ok(all)
    }

    pub fn settings(&self) -> String {
        let mut texts = told(&self.options);
        if self.doubts_decimal {
            texts[0] = Some(DOUBT.to_owned());
        }
        let settings = NAMES.iter().zip(texts).filter_map(|(name, text)| Some(format!("{name}={}", text?)));
        let original = self.original.map(|import| format!("{ORIGINAL}={import}"));
        settings.chain(original).collect::<Vec<_>>().join(" ")
    }

    /// What to add to a message.
    pub fn written(&self) -> String {
        let settings = self.settings();
        if settings.is_empty() { settings } else { format!("{OPENING}{settings}]") }
    }
}

/// In the order of `NAMES`.
fn told(options: &Options) -> [Option<String>; 4] {
    [
        options.decimal.map(|mark| mark.to_string()),
        options.date_order.map(|order| order.to_string()),
        options.years_from.map(|year| year.to_string()),
        options.timezone.clone(),
    ]
}

fn mixed(name: &str, one: &str, other: &str) -> Notice {
    let message = format!(
        "Some of these rejects were read with \"{name}={one}\" and some with \"{name}={other}\". \
         Import the rejects of each file apart, or give {name}."
    );
    Notice::new(Code::MixedRejects, message).offer(name, suggested(name))
}
