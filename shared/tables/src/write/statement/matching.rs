//! The pieces of SQL that say which stored row `t` a row `i` stands for.

use model::plan::{Fill, Matching, Node};

use crate::sql::{all_of, compare, join, qualified};
use crate::write::frame::{Input, stored};

pub fn table(node: &Node) -> String {
    qualified(&node.table.name)
}

/// The conditions that keep `t` among the rows that the input may touch.
pub fn scope(input: &mut Input<'_>) -> Vec<String> {
    let node = input.node;
    let mut conditions: Vec<_> =
        node.columns_where(Fill::is_scope).into_iter().map(|c| equals(input, c)).collect();
    conditions.extend(predicate(node));
    conditions
}

/// Where the key is under a partial index, only the rows in that index count.
pub fn predicate(node: &Node) -> Option<String> {
    node.key_index()?.predicate.as_ref().map(|predicate| format!("({predicate})"))
}

pub fn equals(input: &mut Input<'_>, column: usize) -> String {
    compare(&stored(input.node, column), "=", &input.value(column), input.value_type(column))
}

/// The last column of the key's index, if rows can be read in its order.
pub fn sorted_column(node: &Node) -> Option<usize> {
    let index = node.key_index()?;
    index
        .columns
        .last()
        .copied()
        .filter(|&last| index.sorted && !node.table.partitioned && node.fills[last].is_staged())
}

/// From FROM to LIMIT: the one stored row `t` that the row `i` stands for.
pub fn stored_row(input: &mut Input<'_>) -> String {
    let node = input.node;
    let mut conditions = scope(input);
    let mut order = String::new();
    if node.matching == Matching::Position {
        let primary =
            node.table.indexes.iter().filter(|index| index.primary).flat_map(|index| &index.columns);
        let by = join(primary.map(|&column| stored(node, column)), ", ", "t.ctid");
        order = format!("ORDER BY {by} OFFSET {}", input.position());
    }
    for column in node.staged_key() {
        // Asking for the key's order leaves the planner no cheaper index, even if it believes the table empty.
        if sorted_column(node) == Some(column) && node.table.indexes.len() > 1 {
            let (key, value) = (stored(node, column), input.value(column));
            conditions.extend(
                [">=", "<="].map(|operator| compare(&key, operator, &value, input.value_type(column))),
            );
            order = format!("ORDER BY {key}");
        } else {
            conditions.push(equals(input, column));
        }
    }
    format!("FROM {} t WHERE {} {order} LIMIT 1", table(node), all_of(conditions))
}
