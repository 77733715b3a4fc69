//! The pieces of SQL for a table whose rows `t` are marked by `soft_delete`.

use model::catalog::{Column, Kind};
use model::plan::{Fill, Node};
use model::target::Now;

use crate::sql::{Statement, moment_for, quote};
use crate::unmarked::is_unmarked;
use crate::write::frame::stored;

/// None for any other table.
pub fn unmarked(node: &Node) -> Option<String> {
    let place = node.soft_delete()?;
    Some(is_unmarked(&node.table.columns[place], &stored(node, place)))
}

/// For an ORDER BY. Of marked rows, the one marked last comes first.
pub fn unmarked_first(node: &Node) -> Option<String> {
    Some(format!("({}) DESC, {} DESC", unmarked(node)?, stored(node, node.soft_delete()?)))
}

/// What follows the SET of an UPDATE that marks rows. The server reads the clock, so it does so after any wait for a row.
pub fn marking(node: &Node, zone: Option<&str>, statement: &mut Statement) -> String {
    let assignment = |place: usize| {
        let Column { name, value_type, .. } = &node.table.columns[place];
        let value = match &value_type.kind {
            Kind::Bool => "true".to_owned(),
            kind => moment_for(kind, "now", zone, statement),
        };
        (quote(name), value)
    };
    let marked = node.columns_where(|fill| matches!(fill, Fill::SoftDelete | Fill::Now(Now::Change)));
    let (names, values): (Vec<_>, Vec<_>) = marked.into_iter().map(assignment).unzip();
    // Mentioning the row makes it one reading for each row, not one for the statement.
    let clock = "(SELECT clock_timestamp() AS now WHERE t.ctid IS NOT NULL) clock";
    format!("({}) = (SELECT {} FROM {clock})", names.join(", "), values.join(", "))
}
