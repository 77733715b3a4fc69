//! A listing's items as columns of text.

use model::options::text_of;
use serde_json::Value;

use super::failure::Failure;
use super::output::{escaped, line};

/// An answer that is not paged.
#[derive(serde::Deserialize)]
pub struct Listing {
    pub items: Vec<Value>,
}

/// Each column is a title, and a JSON pointer into an item.
pub fn print<const N: usize>(columns: [(&str, &str); N], items: &[Value]) -> Result<(), Failure> {
    let rows = items.iter().map(|item| columns.map(|(_, pointer)| escaped(&cell(item, pointer))));
    let rows: Vec<_> = std::iter::once(columns.map(|(title, _)| title.to_owned())).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count().min(60)).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        line(cells.join("  ").trim_end())
    })
}

/// A field as text, with a time cut to the second.
fn cell(item: &Value, pointer: &str) -> String {
    match item.pointer(pointer) {
        None => "?".to_owned(),
        Some(Value::Null) => "-".to_owned(),
        Some(Value::String(time)) if pointer.ends_with("_at") => {
            time.parse::<jiff::Timestamp>().map_or_else(|_| time.clone(), |time| format!("{time:.0}"))
        }
        Some(value) => text_of(value),
    }
}
