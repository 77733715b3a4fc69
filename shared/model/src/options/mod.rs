//! The options of an import. Each is `None` until given or worked out.

mod allowance;
mod choices;
mod suggested;
mod texts;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use allowance::{Allowance, Percent};
pub use choices::{Blank, Commit, DateOrder, DecimalMark, Format, Mode, ShortRows, Unknown};
pub use suggested::suggested;
pub use texts::can_delimit;

use self::texts::{
    columns, currency, delimiter, encoding, field_names, flag, footer_rows, within, word, year, zone,
};
use crate::names::{shown, suggestion};
use crate::{Code, Notice};

/// Declares each option once: its name, its type and how its text is read.
macro_rules! options {
    ($($name:ident: $type:ty = $parse:expr,)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Options {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<$type>,)*
            /// The field for a column, by the column's name.
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            pub map: BTreeMap<String, String>,
            /// Whether to drop a field, by its name.
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            pub drop: BTreeMap<String, bool>,
        }

        impl Options {
            /// Every option but `map.COLUMN` and `drop.FIELD`.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            fn parse(&mut self, name: &str, text: &str) -> Option<Result<(), String>> {
                match name {
                    $(stringify!($name) => Some($parse(text).map(|value| self.$name = Some(value))),)*
                    _ => None,
                }
            }
        }
    };
}

options! {
    mode: Mode = word,
    key: Vec<String> = columns,
    commit: Commit = word,
    ordered: bool = flag,
    max_rejects: Allowance = str::parse,
    max_deletes: Allowance = str::parse,
    concurrency: u32 = |text| within(text, 64),
    chunk_records: u32 = |text| within(text, 1_000_000),
    max_rate: u32 = |text| within(text, 1_000_000_000),
    dry_run: bool = flag,
    journal: bool = flag,
    returning: Vec<String> = columns,
    unknown_columns: Unknown = word,
    unknown_files: Unknown = word,
    format: Format = word,
    encoding: String = encoding,
    delimiter: char = delimiter,
    sheet: String = |text: &str| Ok::<_, String>(text.to_owned()),
    header_row: u32 = |text| within(text, 1_000_000),
    field_names: Vec<String> = field_names,
    footer_rows: u32 = footer_rows,
    short_rows: ShortRows = word,
    decimal: DecimalMark = word,
    date_order: DateOrder = word,
    years_from: u32 = year,
    timezone: String = zone,
    null: String = |text: &str| Ok::<_, String>(text.to_owned()),
    trim: bool = flag,
    blank: Blank = word,
    currency: String = currency,
}

impl Options {
    /// Those that only the admin may give, unless the target allows them.
    pub const PRIVILEGED: &[&str] = &[
        "mode",
        "key",
        "commit",
        "ordered",
        "max_rejects",
        "max_deletes",
        "returning",
        "concurrency",
        "chunk_records",
        "max_rate",
        "blank",
        "journal",
    ];

    /// Sets one option from its text, as given in a query string.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Notice> {
        let invalid = |why| {
            let message = format!("Option {} cannot be {}: {why}.", shown(name), shown(text));
            Notice::new(Code::InvalidOption, message)
        };
        if name.contains('\0') || text.contains('\0') {
            return Err(invalid("it holds a NUL".to_owned()));
        }
        if let Some(column) = name.strip_prefix("map.") {
            self.map.insert(column.to_owned(), text.to_owned());
            return Ok(());
        }
        if let Some(field) = name.strip_prefix("drop.") {
            self.drop.insert(field.to_owned(), flag(text).map_err(invalid)?);
            return Ok(());
        }
        let Some(parsed) = self.parse(name, text) else {
            let near = suggestion(name, Self::NAMES.iter().copied());
            let message = format!("There is no option {}.{near}", shown(name));
            return Err(Notice::new(Code::UnknownOption, message));
        };
        parsed.map_err(|why| invalid(why).offer(name, suggested(name)))
    }

    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    pub fn is_ordered(&self) -> bool {
        self.ordered.unwrap_or(true)
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run.unwrap_or(false)
    }

    pub fn keeps_journal(&self) -> bool {
        self.journal.unwrap_or(true)
    }

    pub fn is_atomic(&self) -> bool {
        self.commit == Some(Commit::Atomic) || self.is_dry_run()
    }

    pub fn ignores_unknown(&self) -> bool {
        self.unknown_columns == Some(Unknown::Ignore)
    }

    pub fn dropped_fields(&self) -> impl Iterator<Item = &String> {
        self.drop.iter().filter(|(_, is_dropped)| **is_dropped).map(|(field, _)| field)
    }

    pub fn footer_rows(&self) -> usize {
        self.footer_rows.unwrap_or(0) as usize
    }

    pub fn max_deletes(&self) -> Allowance {
        self.max_deletes.unwrap_or(Allowance::Share(Percent(50.0)))
    }

    pub fn chunk_records(&self) -> u32 {
        self.chunk_records.unwrap_or(20_000)
    }

    /// The error for an import with too many rejects among its `total` records.
    pub fn too_many_rejects(&self, rejected: u64, total: Option<u64>) -> Option<Notice> {
        if let Some(most) = self.max_rejects.filter(|most| most.is_exceeded(rejected, total)) {
            let rest =
                if total.is_none() { " The rest of the file was not read, and may have more." } else { "" };
            let message = format!(
                "{rejected} rejected, which is more than max_rejects ({most}).{rest} \
                 Read the rejects and fix them, or raise max_rejects."
            );
            return Some(
                Notice::new(Code::TooManyRejects, message).offer("max_rejects", suggested("max_rejects")),
            );
        }
        (rejected > 0 && Some(rejected) == total).then(|| {
            let message =
                format!("Every record was rejected ({rejected}). Read the rejects for the reasons.");
            Notice::new(Code::AllRejected, message)
        })
    }
}

/// Options written as TOML or JSON, as the pairs that a query string would give.
pub fn pairs<'a>(options: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (name, value) in options {
        match value {
            Value::Object(inner) => {
                all.extend(pairs(inner).into_iter().map(|(n, v)| (format!("{name}.{n}"), v)))
            }
            Value::Null => {}
            other => all.push((name.clone(), text_of(other))),
        }
    }
    all
}

/// A JSON value as a person would type it.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_option_names_the_right_one() {
        let error = Options::default().set("max_reject", "1").unwrap_err();
        assert_eq!(error.code, Code::UnknownOption);
        assert!(error.message.contains("\"max_rejects\""), "{error}");
    }

    #[test]
    fn every_suggestion_is_taken() {
        for name in Options::NAMES {
            for value in suggested(name) {
                assert_eq!(Options::default().set(name, value), Ok(()));
            }
        }
    }

    #[test]
    fn a_wrong_word_lists_the_choices() {
        let error = Options::default().set("mode", "merge").unwrap_err();
        assert!(error.message.contains("`upsert`"), "{error}");
    }

    #[test]
    fn a_share_is_judged_only_once_the_total_is_known() {
        let five_percent: Allowance = "5%".parse().unwrap();
        assert!(!five_percent.is_exceeded(1000, None));
        assert!(!five_percent.is_exceeded(5, Some(100)));
        assert!(five_percent.is_exceeded(6, Some(100)));
    }

    #[test]
    fn options_survive_being_stored() {
        let mut options = Options::default();
        for (name, text) in [("max_rejects", "2.5%"), ("max_deletes", "7"), ("key", "a, b"), ("map.a", "A 1")]
        {
            options.set(name, text).unwrap();
        }
        assert_eq!(
            serde_json::from_value::<Options>(serde_json::to_value(&options).unwrap()).unwrap(),
            options
        );
    }
}
