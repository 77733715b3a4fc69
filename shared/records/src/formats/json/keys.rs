//! A rejected JSON record, as entries under the fields that the rejects have between them.

use std::collections::HashMap;

use model::catalog::Kind;
use model::limits::Limits;
use model::plan::{Fill, Plan};
use model::{Code, Notice};

use super::syntax::Members;
use crate::fields::added::{ERROR, LINE};
use crate::fields::{Matcher, Meaning};
use crate::repair::{Column, Entry};
use crate::value::text_of;

#[derive(Default)]
pub struct Keys {
    pub columns: Vec<Column>,
    /// Each name's place in `columns`.
    places: HashMap<String, usize>,
    /// The same for each column of the table, whose name records may spell in several ways.
    filled: HashMap<usize, usize>,
    name_bytes: usize,
    matcher: Matcher,
    kinds: Vec<Kind>,
    /// The fields that `from` names, without which a sheet is refused.
    sources: Vec<String>,
}

fn refusal(why: &str) -> Notice {
    let message =
        format!("These rejects do not fit CSV, as {why}. Ask for format=ndjson, and fix each record.");
    Notice::new(Code::RejectsNotFlat, message).offer("format", ["ndjson"])
}

impl Keys {
    pub fn new(plan: &Plan) -> Result<Self, Notice> {
        let fills = &plan.root().fills;
        let is_nested = |from: &str| from.starts_with('/') || from == ".";
        let source = |fill: &Fill| if let Fill::Field(field) = fill { field.from.clone() } else { None };
        let sources: Vec<_> = fills.iter().filter_map(source).collect();
        if plan.nodes.len() > 1 || sources.iter().any(|from| is_nested(from)) {
            return Err(refusal("the target reads nested JSON"));
        }
        let kinds = (0..fills.len()).map(|column| plan.staged_type(0, column).kind.clone()).collect();
        Ok(Self { sources, kinds, matcher: Matcher::nested(plan, 0), ..Self::default() })
    }

    pub fn learn(&mut self, record: &str, limits: &Limits) -> Result<(), Notice> {
        match serde_json::from_str(record) {
            Ok(Members(members)) => members.into_iter().for_each(|(name, _)| self.add(name)),
            // A broken line needs a column to stand in.
            Err(_) if self.columns.is_empty() => {
                self.matcher.names.clone().into_iter().for_each(|n| self.add(n))
            }
            Err(_) => {}
        }
        std::mem::take(&mut self.sources).into_iter().for_each(|name| self.add(name));
        if self.places.len() + 3 > limits.columns || self.name_bytes > limits.record_bytes {
            return Err(refusal("they have more fields between them than a header may hold"));
        }
        Ok(())
    }

    fn add(&mut self, name: String) {
        if self.places.contains_key(&name) {
            return;
        }
        let fills = match self.matcher.meaning(&name) {
            Meaning::Known { columns, .. } => columns.first().map(|to| to.column),
            Meaning::Unknown(_) => None,
        };
        if fills.is_none() && [LINE, ERROR].contains(&&*name) {
            return;
        }
        let next = self.columns.len();
        let place = fills.map_or(next, |column| *self.filled.entry(column).or_insert(next));
        if place == next {
            self.columns.push(Column { name: name.clone(), kind: fills.map(|c| self.kinds[c].clone()) });
        }
        self.name_bytes += name.len();
        self.places.insert(name, place);
    }

    pub fn entries(&self, record: &str, null: Option<&str>) -> Vec<Entry> {
        self.spread(record, null).unwrap_or_else(|| Entry::misfit(record, self.columns.len()))
    }

    /// `None` for a record that is no object, or has two values for one column.
    fn spread(&self, record: &str, null: Option<&str>) -> Option<Vec<Entry>> {
        let mut entries: Vec<_> = self.columns.iter().map(|_| Entry::Absent).collect();
        for (name, json) in serde_json::from_str::<Members<'_>>(record).ok()?.0 {
            let Some(&place) = self.places.get(&name) else { continue };
            let entry = match json.get() {
                "null" => Entry::Null,
                json if self.columns[place].kind == Some(Kind::Json) => Entry::Text(json.to_owned()),
                json => match text_of(json) {
                    Some(text) if null == Some(&text) => Entry::Null,
                    Some(text) if json.starts_with('"') => Entry::Text(text.into_owned()),
                    Some(text) => Entry::Exact(text.into_owned()),
                    None => Entry::Misfit(json.to_owned()),
                },
            };
            if !matches!(std::mem::replace(&mut entries[place], entry), Entry::Absent) {
                return None;
            }
        }
        Some(entries)
    }
}
