//! A name of several parts, which is staged as one cell that holds a cell for each.

use model::batch::Batch;
use model::catalog::{Kind, ValueType};
use model::cells::{Cell, Cells};
use model::names::shown;
use model::plan::{Lookup, Plan};

use crate::sql::integer;

/// Puts each row's parts together in their column's slot.
pub fn pack_names(plan: &Plan, batch: &mut Batch) {
    for (place, node) in plan.nodes.iter().enumerate() {
        for (column, slots) in node.names_in_parts() {
            let mut names = Cells::default();
            for row in 0..batch.row_count(place) {
                let parts: Vec<_> =
                    slots.iter().map(|&slot| batch.nodes[place].columns[slot].get(row)).collect();
                let given = parts.iter().filter_map(|part| part.value()).count();
                // A part that could not be read must not pass for NULL: that would be the key of another row.
                let is_unread = given < parts.len() && !batch.has_true_nulls(plan, place, row);
                if is_unread || parts.iter().all(|part| *part == Cell::Absent) {
                    continue;
                }
                let name: Cells =
                    parts.iter().map(|part| part.value().map_or(Cell::Null, Cell::Value)).collect();
                names.put(row, if given == 0 { Cell::Null } else { Cell::Value(name.as_bytes()) });
            }
            batch.nodes[place].columns[column] = names;
        }
    }
}

/// A cell for each part of a staged name.
pub fn unpack(lookup: &Lookup, name: &[u8]) -> Cells {
    match lookup.later_parts.is_empty() {
        true => Cells::from_iter([Cell::Value(name)]),
        false => Cells::from_bytes(name.to_vec()).unwrap_or_default(),
    }
}

pub fn ignores_case(lookup: &Lookup, part: &ValueType) -> bool {
    lookup.ignore_case && part.kind.is_text()
}

/// A name without the case that its lookup ignores.
pub fn folded(lookup: &Lookup, name: &[u8]) -> Vec<u8> {
    let lower = |text| String::from_utf8_lossy(text).to_lowercase().into_bytes();
    if !lookup.ignore_case {
        return name.to_vec();
    } else if lookup.later_parts.is_empty() {
        return lower(name);
    }
    let (parts, mut folded) = (unpack(lookup, name), Cells::default());
    for (part, (_, value_type)) in parts.iter().zip(lookup.parts()) {
        let text = part.value().filter(|_| ignores_case(lookup, value_type)).map(lower);
        folded.push(text.as_deref().map_or(part, Cell::Value));
    }
    folded.as_bytes().to_vec()
}

pub fn is_blank(lookup: &Lookup, name: &[u8]) -> bool {
    unpack(lookup, name).iter().zip(lookup.parts()).all(|(part, (_, value_type))| {
        part.value().is_none_or(|text| value_type.kind.is_text() && text.trim_ascii().is_empty())
    })
}

/// A name as a message has it, such as `"Paris"` or `(city "Paris", country NULL)`.
pub fn describe(lookup: &Lookup, name: &[u8]) -> String {
    if lookup.later_parts.is_empty() {
        return spelt(Cell::Value(name), &lookup.name_type.kind).unwrap_or_else(|| "the value".to_owned());
    }
    let named = |(part, (column, value_type)): (Cell<'_>, (&str, &ValueType))| {
        format!("{column} {}", spelt(part, &value_type.kind).as_deref().unwrap_or("as given"))
    };
    format!("({})", unpack(lookup, name).iter().zip(lookup.parts()).map(named).collect::<Vec<_>>().join(", "))
}

/// None for the binary forms that only the server can print.
fn spelt(part: Cell<'_>, kind: &Kind) -> Option<String> {
    let Some(bytes) = part.value() else { return Some("NULL".to_owned()) };
    match kind {
        Kind::Bool => Some((bytes == [1]).to_string()),
        Kind::Uuid => uuid::Uuid::from_slice(bytes).ok().map(|id| id.to_string()),
        _ if kind.is_integer() => integer(part).map(|number| number.to_string()),
        _ => (kind.is_text() || kind.is_read_by_server()).then(|| shown(&String::from_utf8_lossy(bytes))),
    }
}
