//! An import's options as flags. Their values pass through as text, for the server to judge.

use std::ffi::OsString;

use clap::{Arg, ArgMatches, Command};

/// The value of an option that may also be given bare.
const SWITCH: &str = "BOOL";

/// Name, value and help.
#[rustfmt::skip]
const OPTIONS: &[(&str, &str, &str)] = &[
    ("mode", "MODE", "upsert (default), insert (skip stored keys), update (skip new keys), append (no key), or mirror (also delete the rows that the file lacks)"),
    ("key", "COLUMNS", "Columns that identify a row, comma-separated, under a unique index"),
    ("commit", "HOW", "chunk (default), or atomic: one transaction, so that a failure leaves nothing"),
    ("ordered", SWITCH, "Commit after earlier imports with the same table and params (default: true)"),
    ("max_rejects", "LIMIT", "Fail past this many rejects: a count, or a share such as 5% (default: no limit)"),
    ("max_deletes", "LIMIT", "Fail a mirror that would delete more rows: a count, or a share (default: 50%)"),
    ("returning", "COLUMNS", "Columns to report for each record, comma-separated: see the results command"),
    ("concurrency", "N", "Chunks to commit at once; 1 commits them in file order"),
    ("chunk_records", "N", "Records in a chunk"),
    ("max_rate", "N", "The most records to commit in a second, on average (default: no limit)"),
    ("dry_run", SWITCH, "Report real counts and rejects, and keep nothing"),
    ("journal", SWITCH, "Keep what it changes, for the changes and undo commands (default: true)"),
    ("unknown_columns", "WHAT", "reject (default) or ignore the fields that match no column"),
    ("unknown_files", "WHAT", "reject (default) or ignore the files of a set that match no table or pattern"),
    ("format", "FORMAT", "csv, xlsx, ndjson, json or parquet (default: worked out from the file)"),
    ("encoding", "LABEL", "The text's encoding, such as windows-1252 (default: UTF-8, or the byte order mark's)"),
    ("delimiter", "MARK", "comma, semicolon, tab, bar, or the character itself (default: worked out from the header)"),
    ("sheet", "NAME", "The sheet of a workbook (default: the one whose header fits)"),
    ("header_row", "LINE", "The line that holds the header, from 1 (default: the one that names the most columns)"),
    ("field_names", "NAMES", "For a file with no header: its fields' names in order, comma-separated; an empty one drops its field"),
    ("footer_rows", "N", "The last N rows that are not empty are no records"),
    ("short_rows", "WHAT", "reject (default), or absent: a row that ends early lacks its last fields"),
    ("decimal", "MARK", "The decimal mark, . or , (default: worked out from the file)"),
    ("date_order", "ORDER", "dmy or mdy, for dates such as 03/04/2024 (default: worked out from the file)"),
    ("years_from", "YEAR", "Read two-digit years as the hundred from this one on, such as 1950 (default: reject them)"),
    ("timezone", "ZONE", "The zone of times that name none, such as Europe/Berlin (default: UTC)"),
    ("null", "TEXT", "A text that means NULL, such as NA"),
    ("trim", SWITCH, "Drop the white space around text too"),
    ("blank", "MEANING", "null (default), or keep: an empty field leaves the stored value as it is"),
    ("currency", "SYMBOL", "A symbol or code that may stand before or after a number, such as $ or EUR"),
];

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("give a name, then =, then a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// As on a query string.
pub fn labels(meta: &[(String, String)]) -> Vec<(String, String)> {
    meta.iter().map(|(name, value)| (format!("meta.{name}"), value.clone())).collect()
}

fn flag(name: &str) -> String {
    name.replace('_', "-")
}

// What an import or a retry may choose. A doc comment here would become the command's help.
#[derive(clap::Args)]
pub struct Choices {
    /// A value for one of the target's params; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    param: Vec<(String, String)>,
    /// A label of your own, for the import and its events; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    meta: Vec<(String, String)>,
    /// The field that fills a column; may be repeated
    #[arg(long, value_name = "COLUMN=FIELD", value_parser = pair)]
    map: Vec<(String, String)>,
    /// A field to leave out, even if it has a column's name; may be repeated
    #[arg(long, value_name = "FIELD")]
    drop: Vec<String>,
    #[command(flatten)]
    options: OptionFlags,
}

impl Choices {
    pub fn query(&self) -> Vec<(String, String)> {
        let params = self.param.iter().map(|(name, value)| (format!("param.{name}"), value.clone()));
        let map = self.map.iter().map(|(column, field)| (format!("map.{column}"), field.clone()));
        let dropped = self.drop.iter().map(|field| (format!("drop.{field}"), "true".to_owned()));
        self.options
            .0
            .iter()
            .cloned()
            .chain(params)
            .chain(labels(&self.meta))
            .chain(map)
            .chain(dropped)
            .collect()
    }
}

// Spelt as an import's own switch is.
#[derive(clap::Args)]
pub struct DryRun {
    /// Report what it would do, and keep nothing
    #[arg(long, value_name = SWITCH, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    dry_run: Option<bool>,
}

impl DryRun {
    pub fn is_given(&self) -> bool {
        self.dry_run == Some(true)
    }
}

/// The options that were given, as pairs for a query.
struct OptionFlags(Vec<(String, String)>);

impl clap::Args for OptionFlags {
    fn augment_args(command: Command) -> Command {
        command.args(OPTIONS.iter().map(|&(name, value, help)| {
            let arg = Arg::new(name).long(flag(name)).value_name(value).help(help);
            let arg = arg.help_heading("Import options").allow_negative_numbers(true);
            if value == SWITCH {
                arg.num_args(0..=1).require_equals(true).default_missing_value("true")
            } else {
                arg
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name: &str| Some((name.to_owned(), matches.get_one::<String>(name)?.clone()));
        Ok(Self(OPTIONS.iter().filter_map(|(name, ..)| given(name)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// Turns `--dry-run false` into `--dry-run=false`. Left to itself, clap takes either any word that follows,
/// the file included, or none.
pub fn join_switch_values(args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let is_switch = |arg: &OsString| {
        OPTIONS.iter().any(|&(name, value, _)| value == SWITCH && *arg == *format!("--{}", flag(name)))
    };
    let mut joined: Vec<OsString> = Vec::new();
    for arg in args {
        match joined.last_mut() {
            Some(last) if (arg == "true" || arg == "false") && is_switch(last) => {
                last.push("=");
                last.push(arg);
            }
            _ => joined.push(arg),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_option_has_a_flag() {
        let flags: BTreeSet<_> = OPTIONS.iter().map(|(name, ..)| name).collect();
        assert_eq!(flags, model::options::Options::NAMES.iter().collect());
    }
}
