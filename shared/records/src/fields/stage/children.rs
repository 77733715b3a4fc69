//! The rows of children, and those that take an array's element or a piece of a split field.

use std::collections::HashSet;

use model::catalog::Kind;
use model::names::shown;
use model::reject::Code;

use super::{At, Stage};
use crate::value::{Given, json_pieces, pieces, text_of};

/// For the children of one table. No record of the largest size reaches it, unless most of its cells are absent.
const MOST_CELLS: usize = 3_000_000;
/// With so few columns, cells are bounded by the record's size.
const NARROW: usize = 16;

impl Stage<'_> {
    /// Notes that the parent has this array, which it may have only once.
    pub fn give(&mut self, node: usize, parent: At) {
        let given = &mut self.parsed.batch.nodes[node].given;
        if given.last() != Some(&(parent.row as u32)) {
            return given.push(parent.row as u32);
        }
        let field = &self.plan.nodes[node].field;
        self.reject(parent, Some(field), Code::DuplicateField, || {
            format!("Field {} is given twice. Remove one.", shown(field))
        });
    }

    /// `ordinal` is its position among its siblings, from 1.
    pub fn begin_child(&mut self, node: usize, parent: At, ordinal: u64) -> At {
        let parents = &mut self.parsed.batch.nodes[node].parents;
        let at = At { node, row: parents.len() };
        parents.push(parent.row as u32);
        self.number(at, ordinal);
        at
    }

    /// Rejects a record whose children would take too much memory, and says whether it did.
    pub(super) fn overflows(&mut self, at: At) -> bool {
        let width = self.widths[at.node];
        // Without a limit on its rows, a chunk could come to as many through no one record's fault.
        let overflows = width > NARROW && at.row * width > MOST_CELLS && self.plan.chunk_rows.is_some();
        if overflows {
            self.reject(at, None, Code::TooLarge, || {
                format!("The record's children, times the columns that they give, pass {MOST_CELLS}. Split the record.")
            });
        }
        overflows
    }

    /// Whether the node's rows are filled with `put_element`.
    pub fn takes_elements(&self, node: usize) -> bool {
        !self.rules[node].elements.is_empty()
    }

    /// Fills the slots whose `from` is `.`.
    pub fn put_element(&mut self, at: At, element: Given<'_>) {
        for place in 0..self.rules[at.node].elements.len() {
            let slot = self.rules[at.node].elements[place];
            let nests = matches!(self.rules[at.node].kinds[slot], Kind::Json | Kind::Array(_));
            if !nests && matches!(element, Given::Json(json) if json.starts_with(['{', '['])) {
                self.reject_value(at, slot, Code::WrongShape, || {
                    format!("{} is not a single value. Give a string or a number.", shown(element.text()))
                });
            }
            self.put(at, slot, element);
        }
    }

    /// Makes a child of each piece of the parent's field, for a node with `split`.
    pub fn put_pieces(&mut self, node: usize, parent: At, given: Given<'_>) {
        let own = &self.plan.nodes[node];
        let text = match given {
            Given::Json("null") => return,
            Given::Json(json) => text_of(json).filter(|_| !given.is_object()),
            _ => Some(given.text().into()),
        };
        let (Some(text), Some(separator)) = (text.as_deref().map(str::trim), &own.split) else {
            return self.reject(parent, Some(&own.field), Code::WrongShape, || {
                format!("Field {} is neither valid text nor an array. Give one of them.", shown(&own.field))
            });
        };
        if text.is_empty() && self.rules[node].keeps_children {
            return;
        }
        self.give(node, parent);
        if self.values.is_null(text) {
            return;
        }
        let elements = json_pieces(text);
        let mut pieces = match &elements {
            Some(elements) => elements.iter().map(|json| Given::Json(json)).collect(),
            None => pieces(given, text, separator),
        };
        let rules = &self.rules[node];
        pieces.retain(|&piece| {
            !rules.elements.iter().all(|&slot| self.values.is_nothing(rules.by_slot[slot].as_ref(), piece))
        });
        let (mut seen, mut ordinal) = (HashSet::new(), 1);
        for piece in pieces {
            let (at, cut) = (self.begin_child(node, parent, ordinal), self.cut.len());
            self.put_element(at, piece);
            self.end_row(at);
            if self.rules[node].merges_pieces && !seen.insert(self.identity(at)) {
                let rows = &mut self.parsed.batch.nodes[node];
                rows.parents.pop();
                rows.columns.iter_mut().for_each(|cells| cells.truncate(at.row));
                self.cut.truncate(cut);
            } else {
                ordinal += 1;
            }
        }
    }

    /// What a piece came to, alike for two that mean the same.
    fn identity(&self, at: At) -> Vec<Option<Vec<u8>>> {
        let of_slot = |&slot: &usize| {
            let value = self.parsed.batch.nodes[at.node].columns[slot].get(at.row).value()?;
            let lookup = self.plan.nodes[at.node].field(slot).and_then(|field| field.lookup);
            let ignores_case = lookup.is_some_and(|lookup| self.plan.lookups[lookup].ignore_case);
            Some(match str::from_utf8(value) {
                Ok(name) if ignores_case && self.kind(at.node, slot).is_text() => {
                    name.to_lowercase().into_bytes()
                }
                _ => value.to_vec(),
            })
        };
        self.rules[at.node].elements.iter().map(of_slot).collect()
    }
}
