//! The rows of a table that an import's params and constants give it.

use model::catalog::{Column, Kind};
use model::plan::{Constant, Fill, Node, Plan};

use crate::sql::{Statement, all_of, compare, qualified, quote, stored};

/// That `t` is within the scope set by params and constants.
pub fn constants(node: &Node, statement: &mut Statement) -> Vec<String> {
    let constant = |(column, fill): (&Column, &Fill)| {
        let Fill::Constant(text) = fill else { return None };
        Some(compare(&stored(column), "=", &statement.constant(text, &column.value_type), &column.value_type))
    };
    node.table.columns.iter().zip(&node.fills).filter_map(constant).collect()
}

/// That the root row `t` names a row within the params, where only its lookups take those. Otherwise, one tenant's mirror
/// would delete every other's rows.
pub fn through_lookups(plan: &Plan, statement: &mut Statement) -> Option<String> {
    let root = plan.root();
    let mut names = |(column, fill): (&Column, &Fill)| {
        let lookup = &plan.lookups[fill.lookup()?];
        if lookup.root_scope.is_empty() || matches!(column.value_type.kind, Kind::Array(_)) {
            return None;
        }
        let is_given = |Constant { column, value_type, text }: &Constant| {
            compare(&format!("l.{}", quote(column)), "=", &statement.constant(text, value_type), value_type)
        };
        let own = &column.value_type;
        let cast = if own.kind.is_integer() { String::new() } else { format!("::{}", qualified(&own.base)) };
        Some(format!(
            "{} IN (SELECT l.{}{cast} FROM {} l WHERE {})",
            stored(column),
            quote(&lookup.source.id_column),
            qualified(&lookup.source.table),
            all_of(lookup.root_scope.iter().map(is_given))
        ))
    };
    // A policy is a scope of its own.
    let columns = root.table.columns.iter().zip(&root.fills).filter(|_| !root.table.has_rules_or_policies);
    let any: Vec<_> = columns.filter_map(&mut names).collect();
    (!any.is_empty()).then(|| format!("({})", any.join(" OR ")))
}
