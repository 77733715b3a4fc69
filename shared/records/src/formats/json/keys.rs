//! A rejected JSON record, as entries under the fields that the rejects have between them.

use std::collections::HashMap;

use model::catalog::Kind;
use model::limits::Limits;
use model::{Code, Notice};

use super::syntax::Members;
use crate::fields::added::{ERROR, LINE};
use crate::fields::slots::{ELEMENT, element_slots};
use crate::fields::{Matcher, Meaning};
use crate::repair::{Column, Entry, Reading};
use crate::value::text_of;

pub struct Keys {
    pub columns: Vec<Column>,
    /// Each name's place in `columns`.
    places: HashMap<String, usize>,
    /// The same for each node and slot, whose name records may spell in several ways.
    filled: HashMap<(usize, usize), usize>,
    name_bytes: usize,
    matcher: Matcher,
    reading: Reading,
    /// The places in `columns` of the fields that are split into children.
    children: Vec<usize>,
    /// The fields that `from` names, without which a sheet is refused.
    sources: Vec<String>,
}

fn refusal(why: &str) -> Notice {
    let message =
        format!("These rejects do not fit CSV, as {why}. Ask for format=ndjson, and fix each record.");
    Notice::new(Code::RejectsNotFlat, message).offer("format", ["ndjson"])
}

impl Keys {
    pub fn new(Reading { plan, layout, options, .. }: &Reading) -> Result<Self, Notice> {
        let root = plan.root();
        let is_nested = |from: &str| from.starts_with('/') || from == ELEMENT;
        let sources: Vec<_> = root.field_slots().filter_map(|(_, field)| field.from.clone()).collect();
        if plan.nodes[1..].iter().any(|child| child.split.is_none())
            || sources.iter().any(|from| is_nested(from))
        {
            return Err(refusal("the target reads nested JSON"));
        }
        Ok(Self {
            columns: Vec::new(),
            places: HashMap::new(),
            filled: HashMap::new(),
            name_bytes: 0,
            matcher: Matcher::nested(plan, 0),
            reading: Reading::new(plan, layout, options),
            children: Vec::new(),
            sources,
        })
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
        let (Reading { plan, options, .. }, mut slots) = (&self.reading, Vec::new());
        if let Meaning::Known { columns, child } = self.matcher.meaning(&name) {
            slots.extend(columns.iter().map(|to| (0, to.column)));
            slots.extend(child.iter().flat_map(|&node| {
                element_slots(&plan.nodes[node]).into_iter().map(move |slot| (node, slot))
            }));
        }
        if slots.is_empty() && [LINE, ERROR].contains(&&*name) {
            return;
        }
        let next = self.columns.len();
        let place = slots.first().map_or(next, |&slot| *self.filled.entry(slot).or_insert(next));
        if place == next {
            self.columns.push(Column::new(&name, &slots, plan, options));
            self.children.extend(slots.iter().any(|&(node, _)| node > 0).then_some(place));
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
            if !matches!(
                std::mem::replace(&mut entries[place], self.entry(place, json.get(), null)),
                Entry::Absent
            ) {
                return None;
            }
        }
        Some(entries)
    }

    fn entry(&self, place: usize, json: &str, null: Option<&str>) -> Entry {
        let column = &self.columns[place];
        let (text, is_string) = (text_of(json), json.starts_with('"'));
        let is_ruled = is_string && text.as_ref().is_some_and(|text| column.acts_on(text));
        match text {
            _ if json == "null" && self.children.contains(&place) => Entry::Absent,
            _ if json == "null" => column.null(),
            _ if column.kind == Some(Kind::Json) && !is_ruled => Entry::Text(json.to_owned()),
            None => Entry::Misfit(json.to_owned()),
            // Only an empty string is as if quoted.
            Some(text) => match column.ruled_entry(&text, text.trim().is_empty(), null) {
                Some(entry) => entry,
                None if null == Some(&text) => Entry::Null,
                None if is_string || json.starts_with('[') => Entry::Text(text.into_owned()),
                None => Entry::Exact(text.into_owned()),
            },
        }
    }
}
