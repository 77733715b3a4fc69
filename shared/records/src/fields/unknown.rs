//! What to say of a field that has no column.

use model::Notice;
use model::names::{nearest, nearest_first, shown, suggestion};
use model::plan::{Fill, Node};

pub const UNKNOWN_REMEDY: &str =
    "Rename it, name its column with map.COLUMN, or drop it with unknown_columns=ignore.";

/// Offers `map.COLUMN` for the root's columns that are not `filled`, with these fields as the values.
pub fn offer_maps(notice: Notice, root: &Node, filled: &[usize], fields: &[&str]) -> Notice {
    // Each column is compared with each field.
    const MOST_FIELDS: usize = 50;
    let fields = &fields[..fields.len().min(MOST_FIELDS)];
    let open = root.columns_where(|fill| matches!(fill, Fill::Field(_))).into_iter();
    let open = open.filter(|column| !filled.contains(column));
    let open: Vec<_> = open.map(|column| root.table.columns[column].name.as_str()).collect();
    // A notice has room for only so many, so those that a field resembles come first.
    let likely = fields.iter().filter_map(|field| nearest(field, open.iter().copied()));
    likely.chain(open.iter().copied()).fold(notice, |notice, column| {
        notice.offer(&format!("map.{column}"), nearest_first(column, fields.iter().copied()))
    })
}

/// Says why a field has no column.
pub fn unknown<'a>(name: &str, why: Option<&str>, names: impl IntoIterator<Item = &'a String>) -> String {
    match why {
        Some(why) => format!("Field {} cannot be used: {why}.", shown(name)),
        None => {
            let nearest = suggestion(name, names.into_iter().map(String::as_str));
            format!("Field {} matches no column.{nearest}", shown(name))
        }
    }
}
