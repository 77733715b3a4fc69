//! Fills a record's rows from the fields of a sheet's.

use model::layout::Binding;
use model::reject::Code;

use super::RowReader;
use crate::cut::Piece;
use crate::fields::slots::is_for_expressions;
use crate::fields::{At, Stage};
use crate::formats::sheet::dialect::Dialect;
use crate::formats::sheet::returned;
use crate::formats::sheet::syntax::is_quoted;
use crate::repair::escape::unescape;
use crate::value::Given;

impl<'a, 'p, D: Dialect> RowReader<'a, 'p, D> {
    pub(super) fn fill(&mut self, at: At, row: Piece<'a>) {
        self.turn_to(row);
        for binding in &self.sheet.nodes[at.node].bindings {
            let column = binding.column;
            if at.node > 0 && self.is_parents(at.node, binding) && !self.has_value(binding.field) {
                continue;
            }
            let Some(&field) = self.fields.get(binding.field) else { continue };
            match field {
                // Most fields, kept apart so that this path is compiled for them alone.
                bare if !is_quoted(bare) && self.sheet.reject_fields.is_none() => {
                    self.stage.put(at, column, Given::Bare(bare))
                }
                field => self.put(at, column, field, row),
            }
        }
    }

    #[inline(never)]
    fn put(&mut self, at: At, column: usize, field: &str, row: Piece<'a>) {
        let is_replaced = |text: &str| self.stage.replaces(at.node, column, text);
        let given = self.unquoter.given(field, self.stage.kind(at.node, column), is_replaced);
        let given = given.unwrap_or_else(|why| {
            self.stage.reject_value(at, column, Code::InvalidValue, || why);
            Given::Json("null")
        });
        if self.sheet.reject_fields.is_some() && was_escaped(given) {
            returned::refuse_unsure::<D>(self.stage, at, column, given.text(), self.sheet, row.text);
            returned::restore(given, |given| self.stage.put(at, column, given));
        } else {
            self.stage.put(at, column, given);
        }
    }

    /// Whether a child's copy of one of `[fields]` reads a field that fills a column above, and none of its own. A
    /// file often has such a field in a group's first row alone.
    fn is_parents(&self, node: usize, &Binding { field, column }: &Binding) -> bool {
        let nodes = &self.stage.plan.nodes;
        let fills_column = |node: usize| {
            let mut bindings = self.sheet.nodes[node].bindings.iter();
            bindings.any(|other| other.field == field && !is_for_expressions(&nodes[node], other.column))
        };
        let inherited = nodes[node].input(column).and_then(|input| input.inherited);
        inherited.is_some_and(|(above, _)| fills_column(above) && !fills_column(node))
    }

    /// `own` is the one of `rows` that filled the parent.
    pub(super) fn children(&mut self, parent: At, own: Piece<'a>, rows: &[Piece<'a>]) {
        let (sheet, plan) = (self.sheet, self.stage.plan);
        for node in plan.children(parent.node).filter(|&n| !sheet.nodes[n].evidence.is_empty()) {
            if plan.nodes[node].split.is_some() {
                self.pieces(node, parent, own);
                continue;
            }
            self.stage.give(node, parent);
            let (mut rest, mut ordinal) = (rows, 0);
            while !rest.is_empty() {
                let (group, after) = rest.split_at(self.group_length(node, rest));
                rest = after;
                let Some(&first) = group.iter().find(|row| self.shows(node, **row)) else { continue };
                ordinal += 1;
                let at = self.stage.begin_child(node, parent, ordinal);
                self.fill(at, first);
                self.stage.end_row(at);
                self.children(at, first, group);
            }
        }
    }

    fn pieces(&mut self, node: usize, parent: At, row: Piece<'a>) {
        self.turn_to(row);
        let bindings = &self.sheet.nodes[node].bindings;
        let Some(&Binding { field, column }) = bindings.first() else { return };
        let is_replaced = |text: &str| bindings.iter().all(|to| self.stage.replaces(node, to.column, text));
        let Some(&field) = self.fields.get(field) else { return };
        let given = self.unquoter.given(field, self.stage.kind(node, column), is_replaced);
        let stage: &mut Stage<'p> = self.stage;
        match given {
            Ok(given) if self.sheet.reject_fields.is_some() && was_escaped(given) => {
                returned::restore(given, |given| stage.put_pieces(node, parent, given));
            }
            Ok(given) => stage.put_pieces(node, parent, given),
            Err(why) => stage.reject(parent, Some(&stage.plan.nodes[node].field), Code::InvalidValue, || why),
        }
    }

    fn group_length(&mut self, node: usize, rows: &[Piece<'a>]) -> usize {
        let Some(grouper) = &mut self.groupers[node] else { return 1 };
        grouper.continues(rows[0].text);
        1 + rows[1..].iter().take_while(|row| grouper.continues(row.text)).count()
    }

    fn shows(&mut self, node: usize, row: Piece<'a>) -> bool {
        self.turn_to(row);
        let evidence = &self.sheet.nodes[node].evidence;
        evidence.iter().any(|&field| self.has_value(field) && !(self.has_rules && self.is_blanked(field)))
    }

    /// Whether `trim` or `values` leave nothing of a field, for every slot that it fills.
    fn is_blanked(&mut self, field: usize) -> bool {
        let text = self.unquoter.text(self.fields[field]);
        let text = if self.sheet.reject_fields.is_some() { unescape(text) } else { text.into() };
        self.sheet.nodes.iter().enumerate().all(|(node, draw)| {
            let mut own = draw.bindings.iter().filter(|binding| binding.field == field);
            own.all(|binding| self.stage.blanks(node, binding.column, &text))
        })
    }
}

/// In a sheet of rejects, only text was.
fn was_escaped(given: Given<'_>) -> bool {
    matches!(given, Given::Bare(_) | Given::Quoted(_))
}
