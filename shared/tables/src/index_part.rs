//! An index's expression, worked out for values that need not be stored.

use model::catalog::{IndexPart, Table};

use crate::sql::quote;

/// `value` gives SQL for each of its columns. They take their columns' types and collations, on which the result may
/// depend.
pub fn over(part: &IndexPart, table: &Table, mut value: impl FnMut(usize) -> String) -> String {
    let named = part.columns.iter().map(|&place| {
        let column = &table.columns[place];
        let typed = format!("({})::{}", value(place), column.value_type.sql);
        format!("{} AS {}", collated(typed, column.collation.as_deref()), quote(&column.name))
    });
    let row = named.collect::<Vec<_>>().join(", ");
    collated(format!("(SELECT {} FROM (SELECT {row}) r)", part.sql), part.collation.as_deref())
}

/// As the index has it, so that the index can serve. Its names are bare: the nearest FROM must hold only its table.
pub fn indexed(part: &IndexPart) -> String {
    collated(format!("({})", part.sql), part.collation.as_deref())
}

fn collated(value: String, collation: Option<&str>) -> String {
    match collation {
        Some(collation) => format!("({value} COLLATE {collation})"),
        None => value,
    }
}
