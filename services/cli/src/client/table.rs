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
    aligned(&rows, &mut [0; N]).iter().try_for_each(|text| line(text))
}

/// A line for each row. The widths grow to fit the cells, unless one is very long.
pub fn aligned<const N: usize>(rows: &[[String; N]], widths: &mut [usize; N]) -> Vec<String> {
    for (at, width) in widths.iter_mut().enumerate() {
        *width = rows.iter().map(|row| row[at].chars().count().min(60)).fold(*width, usize::max);
    }
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(*widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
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
