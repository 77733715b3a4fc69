//! The rows of a table that an import's params and constants give it.

use model::catalog::Column;
use model::plan::{Fill, Node};

use crate::sql::{Statement, compare, stored};

/// That `t` is within the scope set by params and constants.
pub fn constants(node: &Node, statement: &mut Statement) -> Vec<String> {
    let constant = |(column, fill): (&Column, &Fill)| {
        let Fill::Constant(text) = fill else { return None };
        Some(compare(&stored(column), "=", &statement.constant(text, &column.value_type), &column.value_type))
    };
    node.table.columns.iter().zip(&node.fills).filter_map(constant).collect()
}
