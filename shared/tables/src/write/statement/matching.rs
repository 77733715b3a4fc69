//! The pieces of SQL that say which stored row `t` a row `i` stands for.

use model::catalog::ValueType;
use model::key::KeyPart;
use model::plan::{Fill, Matching, Node};

use super::marks::{unmarked, unmarked_first};
use crate::index_part;
use crate::sql::{all_of, compare, join, qualified};
use crate::write::frame::{Input, stored};

pub fn table(node: &Node) -> String {
    qualified(&node.table.name)
}

/// The conditions that keep `t` among the rows that the input may touch.
pub fn scope(input: &mut Input<'_>) -> Vec<String> {
    let mut conditions = has_scope(input);
    conditions.extend(predicate(input.node));
    conditions
}

/// That `t` has the values of `i` in the scope's columns.
pub fn has_scope(input: &mut Input<'_>) -> Vec<String> {
    input.node.columns_where(Fill::is_scope).into_iter().map(|column| equals(input, column)).collect()
}

/// Where the key is under a partial index, only the rows in that index count.
pub fn predicate(node: &Node) -> Option<String> {
    node.key_index()?.predicate.as_ref().map(|predicate| format!("({predicate})"))
}

pub fn equals(input: &mut Input<'_>, column: usize) -> String {
    compare(&stored(input.node, column), "=", &input.value(column), input.value_type(column))
}

/// A part of the key of `t`, which must be alone in its FROM.
pub fn stored_part(node: &Node, part: KeyPart<'_>) -> String {
    match part {
        KeyPart::Column(column) => stored(node, column),
        KeyPart::Expression(part) => index_part::indexed(part),
    }
}

/// A part of the key of `i`.
pub fn given_part(input: &mut Input<'_>, part: KeyPart<'_>) -> String {
    match part {
        KeyPart::Column(column) => input.value(column),
        KeyPart::Expression(part) => index_part::over(part, &input.node.table, |column| input.value(column)),
    }
}

/// Compares a part of the key of `t`, which must be alone in its FROM, with a value.
pub fn compare_part(node: &Node, part: KeyPart<'_>, operator: &str, value: &str) -> String {
    compare(&stored_part(node, part), operator, value, part_type(node, part))
}

fn part_type<'a>(node: &'a Node, part: KeyPart<'a>) -> &'a ValueType {
    match part {
        KeyPart::Column(column) => &node.table.columns[column].value_type,
        KeyPart::Expression(part) => &part.value_type,
    }
}

/// That `t` has the key of `i`, where both are in one FROM and `t` is reached by its address.
pub fn has_key(input: &mut Input<'_>) -> Vec<String> {
    let node = input.node;
    let same = |part| match part {
        KeyPart::Column(column) => equals(input, column),
        KeyPart::Expression(expression) => {
            let own = index_part::over(expression, &node.table, |column| stored(node, column));
            format!("({}) IS TRUE", compare(&own, "=", &given_part(input, part), &expression.value_type))
        }
    };
    node.key_parts().into_iter().map(same).collect()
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

/// Whether rows can be read in the order of the key's part at this place.
fn is_sorted_by(node: &Node, parts: &[KeyPart<'_>], place: usize) -> bool {
    match (node.expression_index(), parts[place]) {
        (Some(index), _) => index.sorted && !node.table.partitioned && place + 1 == parts.len(),
        (None, part) => matches!(part, KeyPart::Column(column) if sorted_column(node) == Some(column)),
    }
}

/// From FROM to LIMIT: the one stored row `t` that the row `i` stands for.
pub fn stored_row(input: &mut Input<'_>) -> String {
    let (node, parts) = (input.node, input.node.key_parts());
    let mut conditions = scope(input);
    let mut order = String::new();
    if node.matching == Matching::Position {
        let primary =
            node.table.indexes.iter().filter(|index| index.primary).flat_map(|index| &index.columns);
        let by = join(primary.map(|&column| stored(node, column)), ", ", "t.ctid");
        conditions.extend(unmarked(node));
        order = format!("ORDER BY {by} OFFSET {}", input.position());
    } else if let Some(by) = unmarked_first(node).filter(|_| node.key_index().is_none()) {
        order = format!("ORDER BY {by}");
    }
    for (place, &part) in parts.iter().enumerate() {
        let value = given_part(input, part);
        // Asking for the key's order leaves the planner no cheaper index, even if it believes the table empty.
        if is_sorted_by(node, &parts, place) && node.table.indexes.len() > 1 {
            conditions.extend([">=", "<="].map(|operator| compare_part(node, part, operator, &value)));
            order = format!("ORDER BY {}", stored_part(node, part));
        } else {
            conditions.push(compare_part(node, part, "=", &value));
        }
    }
    format!("FROM {} t WHERE {} {order} LIMIT 1", table(node), all_of(conditions))
}

/// As [`stored_row`] for a key under a unique index, in a form that the planner can make a join of.
pub fn joined_row(input: &mut Input<'_>) -> String {
    let (node, mut conditions) = (input.node, scope(input));
    let same = |part| compare_part(node, part, "=", &given_part(input, part));
    conditions.extend(node.key_parts().into_iter().map(same));
    format!("FROM {} t WHERE {}", table(node), all_of(conditions))
}
