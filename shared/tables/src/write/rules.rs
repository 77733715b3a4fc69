//! The write rules: what an update sets, whether that changes a row, and so what happens to each row.
//!
//! A rule for a column is a [`Rule`], whose [`assignment`] makes both the UPDATE and the test for a change. A rule for a
//! row is a [`Verdict`], which the server gives by [`verdict`] and which [`decide`] acts on.

use model::catalog::Kind;
use model::cells::Cell;
use model::options::Mode;
use model::plan::Node;
use strum::FromRepr;

use super::frame::{Input, Presence, stored};
use crate::sql::{integer, join, quote};

/// What happens to one row of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Insert,
    Update,
    /// It is stored as it is.
    Keep,
    /// It is not written, and neither are its children.
    Skip,
}

/// How a row compares with its stored row. Of its columns' verdicts, the last in this order is the row's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
pub enum Verdict {
    Same,
    Unknown,
    Differs,
}

/// `stored` is None if the row has no stored row. The mode speaks of records, so children are always upserted.
pub fn decide(node: &Node, mode: Mode, stored: Option<Verdict>) -> Change {
    match (stored, node.parent.is_none().then_some(mode)) {
        (None, Some(Mode::Update)) | (Some(_), Some(Mode::Insert)) => Change::Skip,
        (None, _) => Change::Insert,
        (Some(Verdict::Same), _) => Change::Keep,
        // Only a row that is seen to be the same is left alone. One that has gone since makes its update miss.
        (Some(Verdict::Unknown | Verdict::Differs), _) => Change::Update,
    }
}

/// What an update does with a column.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// It gets the record's value, if the record has one.
    Overwrite,
    /// It says which row this is, or no record fills it.
    Leave,
}

fn rule(node: &Node, column: usize) -> Rule {
    let is_identity = node.matching.columns().contains(&column) || node.table.columns[column].identity_always;
    if node.fills[column].is_staged() && !is_identity { Rule::Overwrite } else { Rule::Leave }
}

/// The columns that an update may set.
pub fn updatable(node: &Node) -> Vec<usize> {
    (0..node.fills.len()).filter(|&column| rule(node, column) != Rule::Leave).collect()
}

/// Whether no rule, for a column or a row, looks at the stored row. Only then do a record's own values show
/// what an update writes, which [`compare_bytes`] and the search for violations rely on.
pub fn is_unconditional(node: &Node) -> bool {
    (0..node.fills.len()).all(|column| matches!(rule(node, column), Rule::Overwrite | Rule::Leave))
}

/// What an update gives one column, as SQL over the row `i` and the stored row `t`.
struct Assignment {
    column: usize,
    value: String,
    /// Where this is not true, the stored value stays.
    condition: Option<String>,
}

/// None if the stored value stays in every row.
fn assignment(input: &mut Input<'_>, column: usize) -> Option<Assignment> {
    let has = match rule(input.node, column) {
        Rule::Leave => return None,
        Rule::Overwrite => input.presence(column),
    };
    let condition = match has {
        Presence::Never => return None,
        Presence::Sometimes(has) => Some(has),
        Presence::Always => None,
    };
    Some(Assignment { column, value: input.value(column), condition })
}

fn assignments(input: &mut Input<'_>) -> impl Iterator<Item = Assignment> {
    (0..input.node.fills.len()).filter_map(|column| assignment(input, column))
}

fn provided(condition: Option<String>, then: String, otherwise: &str) -> String {
    match condition {
        Some(condition) => format!("CASE WHEN {condition} THEN {then} ELSE {otherwise} END"),
        None => then,
    }
}

/// What follows an UPDATE's SET.
pub fn set_list(input: &mut Input<'_>) -> String {
    let node = input.node;
    let set = |Assignment { column, value, condition }| {
        let name = quote(&node.table.columns[column].name);
        format!("{name} = {}", provided(condition, value, &stored(node, column)))
    };
    join(assignments(input).map(set), ", ", "")
}

/// The server's verdict on `i` and `t`, for [`read_verdict`].
pub fn verdict(input: &mut Input<'_>) -> String {
    format!("CASE WHEN {} THEN {} ELSE {} END", differs(input), Verdict::Differs as i32, Verdict::Same as i32)
}

pub fn read_verdict(cell: Cell<'_>) -> Verdict {
    integer(cell).and_then(|number| Verdict::from_repr(number as usize)).unwrap_or(Verdict::Unknown)
}

/// Whether updating `t` from `i` would change what it stores.
fn differs(input: &mut Input<'_>) -> String {
    let node = input.node;
    let difference = |Assignment { column, value: new, condition }| {
        let (old, value_type) = (stored(node, column), &node.table.columns[column].value_type);
        let differs = match value_type.kind {
            Kind::Text { padded: false, .. } => format!("{old} COLLATE \"C\" IS DISTINCT FROM {new}"),
            Kind::Bool | Kind::Int2 | Kind::Int4 | Kind::Int8 | Kind::Numeric(Some(_)) | Kind::Uuid => {
                format!("{old} IS DISTINCT FROM {new}")
            }
            Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_) => format!("{old} IS DISTINCT FROM {new}"),
            // These have no equality, or one that overlooks differences that are stored, such as 1.5 and 1.50.
            _ => format!("record_image_ne(ROW({old}), ROW({new}::{}))", value_type.sql),
        };
        provided(condition, differs, "false")
    };
    join(assignments(input).map(difference), " OR ", "false")
}

/// A shortcut for [`verdict`], from the bytes of one column. It must agree with it, or else leave the row to it.
pub fn compare_bytes(old: Cell<'_>, new: Cell<'_>, kind: &Kind) -> Verdict {
    match (kind, new) {
        _ if new == old || new == Cell::Absent => Verdict::Same,
        // NaN and the infinities, whose other bytes mean nothing.
        (Kind::Numeric(_), Cell::Value([_, _, _, _, 0xc0..=0xff, ..])) => Verdict::Unknown,
        // The bytes may be two spellings of one stored value.
        (Kind::Text { padded: true, .. }, _) => Verdict::Unknown,
        _ if kind.is_read_by_server() => Verdict::Unknown,
        _ => Verdict::Differs,
    }
}
