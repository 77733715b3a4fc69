//! How SQL says that `soft_delete` has not marked a row.

use model::catalog::{Column, Index, Kind};

use crate::sql::bare;

/// `value` is the mark as SQL. Spelt as a partial index would spell it, so that such an index can serve.
pub fn is_unmarked(mark: &Column, value: &str) -> String {
    match mark.value_type.kind {
        Kind::Bool if mark.not_null => format!("NOT {value}"),
        Kind::Bool => format!("{value} IS NOT TRUE"),
        _ => format!("{value} IS NULL"),
    }
}

/// Whether an index is partial so as to leave out marked rows. It may also leave out those whose flag is NULL.
pub fn leaves_out_marked(index: &Index, mark: &Column) -> bool {
    let name = &mark.name;
    let spellings = match mark.value_type.kind {
        Kind::Bool => vec![format!("NOT {name}"), format!("{name} = false"), format!("{name} IS NOT TRUE")],
        _ => vec![format!("{name} IS NULL")],
    };
    index.predicate.as_ref().is_some_and(|predicate| spellings.contains(&bare(predicate)))
}

/// Whether it leaves out marked rows and no others.
pub fn leaves_out_only_marked(index: &Index, mark: &Column) -> bool {
    let is_exact = |predicate: &String| bare(predicate) == is_unmarked(mark, &mark.name);
    leaves_out_marked(index, mark) && (mark.not_null || index.predicate.as_ref().is_some_and(is_exact))
}
