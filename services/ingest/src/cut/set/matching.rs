//! Giving each of a set's files to a target.

use std::collections::BTreeMap;

use model::names::{shown, shown_file, suggestion};
use model::options::{Options, Unknown};
use model::plan::Definition;
use model::set::names::{Found, Patterns, Tables, stem};
use model::target::Target;
use model::{Code, Notice};
use records::Contents;
use tables::catalog::Schema;

use crate::accept::members;

const MOST_NAMED: usize = 5;
const ARCHIVES: [&str; 6] = [".zip", ".tar", ".tar.gz", ".tgz", ".7z", ".rar"];

pub struct Matched {
    /// Each target that has files, with their places. Both are in the order of the files' names.
    pub runs: Vec<(Target, Vec<usize>)>,
    /// Of the files that were passed over.
    pub warning: Option<Notice>,
}

/// `schema` is the definition's, if that has one.
pub fn match_files(
    contents: &Contents,
    definition: &Definition,
    schema: Option<&Schema>,
    options: &Options,
) -> Result<Matched, Notice> {
    let tables = schema.map(|schema| Tables::new(&schema.tables));
    let patterns = Patterns::new(definition.members.iter().map(|member| &member.patterns[..]));
    let target = |place: usize| {
        schema.map_or_else(
            || definition.members[place].target.clone(),
            |schema| members::of_table(&schema.table(place)),
        )
    };
    let (mut files, mut unknown) = (BTreeMap::<usize, Vec<usize>>::new(), Vec::new());
    let mut places = Vec::from_iter(0..contents.names.len());
    places.sort_by_key(|&place| &contents.names[place]);
    for place in places {
        let name = &contents.names[place];
        match tables.as_ref().map_or_else(
            || patterns.of_file(name),
            |tables| tables.of_file(name, contents.sheet(place).is_some()),
        ) {
            Found::One(found) => files.entry(found).or_default().push(place),
            Found::None => unknown.push(name.as_str()),
            Found::Several(both) => {
                let [one, other] = both.map(|place| {
                    schema.map_or_else(|| target(place).name, |schema| schema.tables[place].clone())
                });
                let message = format!(
                    "{} could be meant for {} or for {}. Give it a name, or the set a pattern, that fits only one.",
                    shown_file(name),
                    shown(&one),
                    shown(&other)
                );
                return Err(Notice::new(Code::AmbiguousFile, message));
            }
        }
    }
    if !unknown.is_empty() && (files.is_empty() || options.unknown_files != Some(Unknown::Ignore)) {
        return Err(refuse(&unknown, definition, schema, !files.is_empty()));
    }
    let mut runs: Vec<_> = files.into_iter().map(|(found, places)| (target(found), places)).collect();
    runs.sort_by_key(|(_, places)| &contents.names[places[0]]);
    let warning = (!unknown.is_empty()).then(|| {
        Notice::new(Code::UnknownFile, format!("Passed over, as unknown_files says: {}.", list(&unknown)))
    });
    Ok(Matched { runs, warning })
}

fn refuse(unknown: &[&str], definition: &Definition, schema: Option<&Schema>, others_match: bool) -> Notice {
    let is_archive = |name: &&&str| ARCHIVES.iter().any(|extension| name.to_lowercase().ends_with(extension));
    let cause = match (unknown.iter().find(is_archive), schema) {
        (Some(name), _) => {
            format!("{} is a nested archive. Unpack it, and put its files into the one zip", shown_file(name))
        }
        _ if unknown == [""] => {
            "The file is no zip or workbook, and has no name to tell its table by. Give filename".to_owned()
        }
        (None, Some(schema)) => {
            let near = suggestion(stem(unknown[0]), schema.tables.iter().map(String::as_str));
            format!(
                "No table of schema {} has the name of {}.{near} Rename the file",
                schema.name,
                list(unknown)
            )
        }
        (None, None) => {
            let patterns: Vec<_> =
                definition.members.iter().flat_map(|member| &member.patterns).map(String::as_str).collect();
            format!(
                "No pattern of the set fits {}. It has {}. Rename the file",
                list(unknown),
                list(&patterns)
            )
        }
    };
    if !others_match {
        return Notice::new(
            Code::UnknownFile,
            format!("{cause}. With no file to import, unknown_files=ignore is no help."),
        );
    }
    Notice::new(Code::UnknownFile, format!("{cause}, or pass over it with unknown_files=ignore."))
        .offer("unknown_files", ["ignore"])
}

fn list(names: &[&str]) -> String {
    let first = names.iter().take(MOST_NAMED).map(|name| shown_file(name)).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
