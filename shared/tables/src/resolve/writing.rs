//! What an update may write: `update`, `now` and `newer`.

use model::catalog::{Kind, ValueType};
use model::names::shown;
use model::options::Mode;
use model::plan::{Fill, Node};
use model::target::{Child, Update};

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    pub(super) fn write_rules(&mut self, path: &[String], rule: &Child, node: &mut Node) {
        for name in rule.columns.keys() {
            if let Some((key, message)) = node.table.find(name).and_then(|column| unfit_rule(node, column)) {
                self.mistake(&under(path, &["columns", name, key]), message);
            }
        }
        let Some(name) = self.target.newer.as_ref().filter(|_| node.parent.is_none()) else { return };
        let path = under(path, &["newer"]);
        node.newer = self.column(&path, &node.table, name);
        if let Some(message) = node.newer.and_then(|column| unfit_newer(node, column, self.options.mode())) {
            self.mistake(&path, message);
        }
    }
}

pub(super) fn unfit_for_now(ValueType { kind, sql, .. }: &ValueType) -> Option<String> {
    (!kind.is_moment()).then(|| {
        format!("now is for a timestamptz, timestamp or date column, and this one is {sql}. Remove it.")
    })
}

/// The key at fault, and what is wrong with it.
fn unfit_rule(node: &Node, column: usize) -> Option<(&'static str, String)> {
    let (fill, value_type) = (&node.fills[column], &node.table.columns[column].value_type);
    if let Some(message) = unfit_for_now(value_type).filter(|_| matches!(fill, Fill::Now(_))) {
        return Some(("now", message));
    }
    let message =
        "A column of the key is never NULL and never updated, so if_null cannot apply. Remove update.";
    (fill.update() == Update::IfNull && node.is_in_named_key(column)).then(|| ("update", message.to_owned()))
}

fn unfit_newer(node: &Node, column: usize, mode: Mode) -> Option<String> {
    let (fill, described) = (&node.fills[column], &node.table.columns[column]);
    let (name, kind) = (shown(&described.name), &described.value_type.kind);
    let is_number = kind.is_integer() || matches!(kind, Kind::Numeric(_) | Kind::Float4 | Kind::Float8);
    Some(if !is_number && !kind.is_moment() {
        format!(
            "newer takes a number, date or timestamp column, and {name} is {}. Choose another.",
            described.value_type.sql
        )
    } else if !matches!(fill, Fill::Field(_) | Fill::Computed(_)) {
        format!(
            "newer compares each record's own value, and no field or sql fills {name}. Choose a column that one fills."
        )
    } else if fill.lookup().is_some() {
        format!("newer cannot compare {name}, as a lookup's ids say nothing of age. Choose another column.")
    } else if fill.update() != Update::Always {
        format!("newer needs every update to write {name}. Remove that column's update.")
    } else if described.identity_always {
        format!("newer needs every update to write {name}, which is GENERATED ALWAYS. Choose another column.")
    } else if node.is_in_named_key(column) {
        node.newer_in_key(column)
    } else if mode == Mode::Append {
        "newer compares a record with its stored row, and mode=append matches none. Choose another mode, or remove newer."
            .to_owned()
    } else if node.named_key.is_none() && node.table.unique_indexes().next().is_none() {
        node.newer_without_key()
    } else {
        return None;
    })
}
