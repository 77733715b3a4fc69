//! A column of a sheet of rejects, and what the target's rules tell apart in it.

use std::collections::BTreeSet;

use model::catalog::Kind;
use model::options::Options;
use model::plan::Plan;

use super::entry::Entry;
use super::escape::{NULL, escape, unescape};
use crate::fields::slots::single_kind;
use crate::value::{keeps_blank, trims};

#[derive(Default)]
pub struct Column {
    pub name: String,
    /// Of the table's column that it fills, or of each piece if it is split.
    pub kind: Option<Kind>,
    /// It fills a slot that reads it as text, untrimmed or not.
    is_text: bool,
    /// It fills one that trims such text.
    trims_text: bool,
    /// A blank does not mean NULL in it.
    tells_blank: bool,
    /// The texts that `values` replaces.
    listed: BTreeSet<String>,
    /// Those that it replaces in every slot.
    replaced: BTreeSet<String>,
}

impl Column {
    /// `slots` are those that its field fills, each with its node.
    pub fn new(name: &str, slots: &[(usize, usize)], plan: &Plan, options: &Options) -> Self {
        let mut column = Self { name: name.to_owned(), ..Self::default() };
        // What is stored matters more than what an expression reads.
        let chief = slots.iter().max_by_key(|&&(node, slot)| plan.nodes[node].input(slot).is_none());
        column.kind = chief.map(|&(node, slot)| single_kind(plan, node, slot).clone());
        for &(node, slot) in slots {
            let Some(field) = plan.nodes[node].field(slot) else { continue };
            let (kind, makes_children) =
                (&plan.staged_type(node, slot).kind, plan.nodes[node].split.is_some());
            let is_text = kind.is_text() && !makes_children;
            column.is_text |= is_text;
            column.trims_text |= is_text && trims(field, kind, options);
            column.tells_blank |=
                keeps_blank(field, options) || field.default.is_some() || field.values.contains_key("");
            column.listed.extend(field.values.keys().cloned());
        }
        let lists = |&(node, slot): &(usize, usize), text: &str| {
            plan.nodes[node].field(slot).is_some_and(|field| field.values.contains_key(text))
        };
        let is_replaced = |text: &&String| slots.iter().all(|slot| lists(slot, text));
        column.replaced = column.listed.iter().filter(is_replaced).cloned().collect();
        column
    }

    /// Whether `values` keeps this text from every slot that the field fills.
    pub fn replaces(&self, text: &str) -> bool {
        self.replaced.contains(text)
    }

    /// JSON's `null`.
    pub fn null(&self) -> Entry {
        if self.tells_blank { Entry::Verbatim(NULL.to_owned()) } else { Entry::Null }
    }

    /// Whether a rule acts on this JSON string, where it would otherwise be stored as JSON.
    pub fn acts_on(&self, text: &str) -> bool {
        self.listed.contains(text.trim()) || self.tells_blank && text.trim().is_empty()
    }

    /// As `ruled_entry`, for a field of a sheet, which may itself be one of rejects.
    pub fn ruled_field(
        &self,
        text: &str,
        is_quoted: bool,
        is_escaped: bool,
        null: Option<&str>,
    ) -> Option<Entry> {
        match text {
            NULL if is_escaped => Some(self.null()),
            _ if is_escaped && text.contains('\'') => self.ruled_entry(&unescape(text), true, null),
            _ => self.ruled_entry(text, is_quoted, null),
        }
    }

    /// The entry for a blank or the `null` option's text, where the usual one would be read in another way.
    pub fn ruled_entry(&self, text: &str, is_quoted: bool, null: Option<&str>) -> Option<Entry> {
        let read = if self.is_text && !self.trims_text { text } else { text.trim() };
        let is_null = null == Some(read);
        if !(is_null || read.is_empty())
            || !(self.trims_text || self.tells_blank || self.listed.contains(read))
        {
            return None;
        }
        let needs_no_quotes =
            || escape(text) == text && !text.contains([',', ';', '"', '\'', '\t', '\r', '\n']);
        Some(match () {
            () if self.is_text && is_quoted => Entry::Literal(text.to_owned()),
            () if read.is_empty() => Entry::Null,
            () if !self.is_text || self.listed.contains(read) => Entry::Text(text.to_owned()),
            // A guard or quotes would make it text.
            () if needs_no_quotes() => Entry::Verbatim(text.to_owned()),
            () => self.null(),
        })
    }
}
