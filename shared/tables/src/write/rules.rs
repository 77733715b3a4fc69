//! The write rules: what an update sets, whether that changes a row, and so what happens to each row.
//!
//! A rule for a column is a [`Rule`], whose [`assignment`] makes both the UPDATE and the test for a change. A rule for a
//! row is a [`Verdict`], which the server gives by [`verdict`] and which [`decide`] acts on.

use model::cells::Cell;
use model::options::Mode;
use model::plan::{Fill, Node};
use model::tally::Counts;
use model::target::{Now, Update};
use strum::FromRepr;

use super::frame::{Frame, Input, stored};
use crate::relation::Presence;
use crate::sql::{self, all_of, integer, join, quote};
use crate::unmarked::is_unmarked;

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

impl Change {
    /// The count of the records that it happens to.
    pub fn among(self, counts: &mut Counts) -> &mut u64 {
        match self {
            Self::Insert => &mut counts.inserted,
            Self::Update => &mut counts.updated,
            Self::Keep => &mut counts.unchanged,
            Self::Skip => &mut counts.skipped,
        }
    }
}

/// How a row compares with its stored row. Of its columns' verdicts, the last in this order is the row's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
pub enum Verdict {
    Same,
    Unknown,
    Differs,
    /// The stored row bears the `soft_delete` mark.
    Marked,
    /// The stored row is the newer.
    Stale,
}

/// `stored` is None if the row has no stored row. The mode speaks of records, so children are always upserted.
pub fn decide(node: &Node, mode: Mode, stored: Option<Verdict>) -> Change {
    match (stored, node.parent.is_none().then_some(mode)) {
        // In every mode, a marked row comes back.
        (Some(Verdict::Marked), _) => Change::Update,
        (Some(Verdict::Stale), _) | (None, Some(Mode::Update)) | (Some(_), Some(Mode::Insert)) => {
            Change::Skip
        }
        (None, _) => Change::Insert,
        (Some(Verdict::Same), _) => Change::Keep,
        // Only a row that is seen to be the same is left alone. One that has gone since makes its update miss.
        (Some(Verdict::Unknown | Verdict::Differs), _) => Change::Update,
    }
}

/// What an update does with a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// It gets the record's value, if the record has one.
    Overwrite,
    /// Likewise, but only where it is NULL.
    FillNull,
    /// It gets a value of Longshore's own once the row is to be written, and is no reason to write it.
    Stamp,
    /// It says which row this is, or no record fills it, or only an insert does.
    Leave,
}

pub fn rule(node: &Node, column: usize) -> Rule {
    let is_identity = node.is_identified_by(column) || node.table.columns[column].identity_always;
    let fill = &node.fills[column];
    match (fill, fill.update()) {
        (Fill::Now(Now::Change) | Fill::SoftDelete, _) => Rule::Stamp,
        _ if is_identity || !fill.is_staged() => Rule::Leave,
        (_, Update::Always) => Rule::Overwrite,
        (_, Update::IfNull) => Rule::FillNull,
        (_, Update::Never) => Rule::Leave,
    }
}

/// The columns in which a difference is a reason to write a row.
pub fn compared(node: &Node) -> Vec<usize> {
    (0..node.fills.len()).filter(|&c| matches!(rule(node, c), Rule::Overwrite | Rule::FillNull)).collect()
}

/// Whether a rule, for a column or a row, looks at the stored row. An update must then prove that it writes the very
/// version that the verdict was given on.
pub fn is_conditional(node: &Node) -> bool {
    let fills_null = |column| rule(node, column) == Rule::FillNull;
    node.newer.is_some() || node.soft_delete().is_some() || (0..node.fills.len()).any(fills_null)
}

/// Whether the frame's cell is what the column holds after an update, so that it can be judged without the stored row.
pub fn is_left_by_update(frame: &Frame<'_>, row: usize, column: usize) -> bool {
    let node = frame.node();
    match rule(node, column) {
        Rule::Overwrite | Rule::Stamp => frame.for_update(row, column) != Cell::Absent,
        Rule::FillNull => false,
        Rule::Leave => node.fills[column].is_scope() || node.key_needs(column),
    }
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
    let rule = Some(rule(input.node, column)).filter(|&rule| rule != Rule::Leave)?;
    let mut conditions = match input.presence_for_update(column) {
        Presence::Never => return None,
        Presence::Sometimes(has) => vec![has],
        Presence::Always => Vec::new(),
    };
    if rule == Rule::FillNull {
        // IS NULL also holds for a composite value whose fields are all NULL.
        conditions.push(format!("{} IS NOT DISTINCT FROM NULL", stored(input.node, column)));
    }
    let condition = (!conditions.is_empty()).then(|| all_of(conditions));
    Some(Assignment { column, value: input.value(column), condition })
}

fn provided(condition: Option<String>, then: String, otherwise: &str) -> String {
    match condition {
        Some(condition) => format!("CASE WHEN {condition} THEN {then} ELSE {otherwise} END"),
        None => then,
    }
}

/// What follows an UPDATE's SET. The values of `unchanged` columns need not be sent, but their triggers must still fire.
pub fn set_list(input: &mut Input<'_>, unchanged: &[usize]) -> String {
    let node = input.node;
    let set = |column: usize| {
        let (name, stored) = (quote(&node.table.columns[column].name), stored(node, column));
        if unchanged.contains(&column) {
            return Some(format!("{name} = {stored}"));
        }
        let Assignment { value, condition, .. } = assignment(input, column)?;
        Some(format!("{name} = {}", provided(condition, value, &stored)))
    };
    join((0..node.fills.len()).filter_map(set), ", ", "")
}

/// The server's verdict on `i` and `t`, for [`read_verdict`].
pub fn verdict(input: &mut Input<'_>) -> String {
    let node = input.node;
    let stale = node.newer.map(|column| {
        let (old, new) = (stored(node, column), input.value(column));
        (format!("coalesce({old} > {new}, {old} IS NOT NULL)"), Verdict::Stale)
    });
    let marked = node.soft_delete().map(|column| {
        let unmarked = is_unmarked(&node.table.columns[column], &stored(node, column));
        (format!("NOT ({unmarked})"), Verdict::Marked)
    });
    let cases = stale.into_iter().chain(marked).chain([(differs(input), Verdict::Differs)]);
    let cases = cases.map(|(condition, verdict)| format!("WHEN {condition} THEN {}", verdict as i32));
    format!("CASE {} ELSE {} END", join(cases, " ", ""), Verdict::Same as i32)
}

pub fn read_verdict(cell: Cell<'_>) -> Verdict {
    integer(cell).and_then(|number| Verdict::from_repr(number as usize)).unwrap_or(Verdict::Unknown)
}

/// Whether updating `t` from `i` would change what it stores.
fn differs(input: &mut Input<'_>) -> String {
    let node = input.node;
    let difference = |Assignment { column, value: new, condition }| {
        let differs = sql::differs(&stored(node, column), &new, &node.table.columns[column].value_type);
        provided(condition, differs, "false")
    };
    let assignments = compared(node).into_iter().filter_map(|column| assignment(input, column));
    join(assignments.map(difference), " OR ", "false")
}
