//! What a target would be better for, such as an index, with the SQL that creates it.

use model::Code;
use model::catalog::{Index, Table};
use model::names::shown;
use model::plan::{Constant, Fill, Node};

use super::findings::{Advice, Warning};
use crate::sql::{bare, qualified, quote};
use crate::unmarked::{is_unmarked, leaves_out_only_marked};

fn create_index(kind: &str, table: &Table, columns: &[String], clause: &str) -> String {
    format!("CREATE {kind} ON {} ({}){clause};", qualified(&table.name), columns.join(", "))
}

pub fn quoted(table: &Table, columns: &[usize]) -> Vec<String> {
    table.names_of(columns).iter().map(|name| quote(name)).collect()
}

pub fn missing_key_index(node: &Node, key: &[usize]) -> Advice {
    let unique = node.table.all_unique_indexes();
    let choice = |(_, index): (usize, &Index)| {
        let names = node.table.names_of(&index.used_columns()).join(", ");
        match index.parts.is_empty() {
            true => format!("({names})"),
            false => format!("({names}), which is compared as ({})", index.parts_text()),
        }
    };
    let can_be_key = |(_, index): &(usize, &Index)| {
        node.soft_delete().is_none_or(|mark| !index.used_columns().contains(&mark))
    };
    let others: Vec<_> = unique.filter(can_be_key).map(choice).collect();
    let choice = if others.is_empty() {
        String::new()
    } else {
        format!(" Choose {}, or add one.", others.join(" or "))
    };
    let names = node.table.names_of(key).join(", ");
    let message = format!("The key ({names}) is under no unique index of {}.{choice}", node.table.name);
    // Marked rows may already repeat the key.
    let mark = node.soft_delete().map(|mark| &node.table.columns[mark]);
    let live = mark.map(|mark| format!(" WHERE {}", is_unmarked(mark, &quote(&mark.name))));
    let index =
        create_index("UNIQUE INDEX", &node.table, &quoted(&node.table, key), &live.unwrap_or_default());
    Advice::run(message, [index])
}

pub fn missing_index(message: String, table: &Table, columns: &[String]) -> Warning {
    Warning {
        code: Code::MissingIndex,
        advice: Advice::run(message, [create_index("INDEX", table, columns, "")]),
    }
}

/// A partial index serves a search by these columns only if it leaves out nothing but their NULLs, or marked rows.
pub fn serves(index: &Index, node: &Node, columns: &[usize]) -> bool {
    let Some(predicate) = &index.predicate else { return true };
    node.table.names_of(columns).iter().any(|name| bare(predicate) == format!("{name} IS NOT NULL"))
        || node.soft_delete().is_some_and(|mark| leaves_out_only_marked(index, &node.table.columns[mark]))
}

pub fn unscoped_param(root: &Node, param: &str) -> Option<Warning> {
    let column = root.table.position(param)?;
    let message = format!(
        "Param {} does not set the column of that name, so a file can reach every row of {}. \
         To scope the table, add under [columns]: {param} = {{ param = {} }}",
        shown(param),
        root.table.name,
        shown(param)
    );
    let is_scoped = root.fills.iter().any(|fill| matches!(fill, Fill::Constant(_)));
    (!is_scoped && matches!(root.fills[column], Fill::Field(_)))
        .then(|| Warning { code: Code::UnscopedParam, advice: message.into() })
}

pub fn link_index(node: &Node) -> Option<Warning> {
    let link = node.columns_where(|fill| matches!(fill, Fill::Parent(_)));
    let leads_with_link = |index: &Index| {
        index
            .leading_columns()
            .take_while(|&column| node.fills[column].is_scope())
            .any(|column| link.contains(&column))
    };
    let mut serving = node.table.indexes.iter().filter(|index| serves(index, node, &link));
    if link.is_empty() || serving.any(leads_with_link) {
        return None;
    }
    let message = format!(
        "No index of {} starts with its link to the parent, so finding or deleting a record's children reads the \
         whole table.",
        node.table.name
    );
    Some(missing_index(message, &node.table, &quoted(&node.table, &link)))
}

pub fn name_index(table: &Table, column: usize, ignore_case: bool, scope: &[Constant]) -> Option<Warning> {
    let name = quote(&table.columns[column].name);
    let wanted = if ignore_case { format!("lower({name})") } else { name };
    let mut leading = table.indexes.iter().map(|index| bare(&index.leading));
    if leading.any(|leading| {
        leading == bare(&wanted) || scope.iter().any(|constant| bare(&constant.column) == leading)
    }) {
        return None;
    }
    let message = format!(
        "No index of {} starts with {wanted}, so each chunk's lookup reads the whole table.",
        table.name
    );
    Some(missing_index(message, table, &[wanted]))
}
