//! Drafting a set: which table each file is likely for, and the patterns that say so.

use std::collections::{BTreeMap, BTreeSet};

use model::catalog::Name;
use model::set::names::{Found, Tables, base, stem};
use model::target::{SEPARATOR, Target};
use model::{Code, Notice};
use records::Contents;
use tables::catalog::Schema;

use crate::text::{comment, list, string};

const MOST_LISTED: usize = 20;

pub struct SetDraft<'a> {
    schema: &'a Schema,
    /// By a table's place in the schema: the place of its first file, and the patterns of them all.
    tables: BTreeMap<usize, (usize, BTreeSet<String>)>,
    unknown: Vec<&'a str>,
}

impl<'a> SetDraft<'a> {
    pub fn new(schema: &'a Schema, contents: &'a Contents) -> Result<Self, Notice> {
        let (tables, mut draft) =
            (Tables::new(&schema.tables), Self { schema, tables: BTreeMap::new(), unknown: Vec::new() });
        for (place, name) in contents.names.iter().enumerate() {
            match guess(&tables, name, contents.sheet(place).is_some()) {
                Some((table, pattern)) => {
                    _ = draft.tables.entry(table).or_insert((place, BTreeSet::new())).1.insert(pattern)
                }
                None => draft.unknown.push(name),
            }
        }
        let message = format!(
            "No file or sheet is named after a table of schema {}. Give the right schema, or name a table to draft a target for.",
            schema.name
        );
        if draft.tables.is_empty() { Err(Notice::new(Code::UnknownFile, message)) } else { Ok(draft) }
    }

    /// Each table, with a name of its own for its target, and the place of the file to draft that from.
    pub fn first_files(&self) -> Vec<(Name, String, usize)> {
        let mut all = Vec::<(Name, String, usize)>::new();
        for (&table, &(place, _)) in &self.tables {
            let table = self.schema.table(table);
            let (plain, mut copies) = (Target::name_for(&table.name), 1);
            let mut name = plain.clone();
            while all.iter().any(|(_, taken, _)| *taken == name) {
                copies += 1;
                name = format!("{plain}-{copies}");
            }
            all.push((table, name, place));
        }
        all
    }

    /// `targets` are the drafts for the [`first_files`](Self::first_files). The set comes last, as it needs them.
    pub fn text(&self, filename: Option<&str>, targets: &[String]) -> String {
        let parsed: Vec<Target> =
            targets.iter().map(|text| toml::from_str(text).unwrap_or_default()).collect();
        let mut name = Target::name_for(filename.map_or(&self.schema.name, stem));
        while name.is_empty() || parsed.iter().any(|target| target.name == name) {
            name += "-set";
        }
        let mut text = format!(
            "# The set. Import with: longshore import FILE --target {name}\nname = {}\n",
            string(&name)
        );
        let params: BTreeSet<_> = parsed.iter().flat_map(|target| target.params.clone()).collect();
        if !params.is_empty() {
            text += &format!("params = {}\n", list(&Vec::from_iter(params)));
        }
        if !self.unknown.is_empty() {
            text += "\n# These match no table. Give each a pattern below, or leave this to pass over them.\n";
            text.extend(self.unknown.iter().take(MOST_LISTED).map(|name| comment(&format!("  {name}"))));
            text += "options.unknown_files = \"ignore\"\n";
        }
        text += "\n# The target for each file or sheet. In a name, * stands for any text.\n[files]\n";
        for ((_, patterns), target) in self.tables.values().zip(&parsed) {
            text.extend(
                patterns.iter().map(|pattern| format!("{} = {}\n", string(pattern), string(&target.name))),
            );
        }
        [targets, &[text]].concat().join(&format!("\n{SEPARATOR}\n"))
    }
}

/// A file may have a number or a date after its table's name, or be a part in a folder of that name.
fn guess(tables: &Tables<'_>, name: &str, is_sheet: bool) -> Option<(usize, String)> {
    let own = base(name);
    let start = stem(name).trim_end_matches(|c: char| c.is_ascii_digit() || "-_. ".contains(c));
    let folder = name.rsplit('/').nth(1).unwrap_or_default();
    let extension = own.rfind('.').map_or("", |dot| &own[dot..]);
    let guesses = [
        (tables.of_file(name, is_sheet), own.to_owned()),
        (tables.named(start), format!("{start}*{}", own.get(stem(name).len()..).unwrap_or_default())),
        (tables.named(folder), format!("{folder}/*{extension}")),
    ];
    guesses.into_iter().find_map(
        |(found, pattern)| if let Found::One(table) = found { Some((table, pattern)) } else { None },
    )
}
