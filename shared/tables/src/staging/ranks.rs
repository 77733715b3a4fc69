//! The records' versions under `newer`, as bytes that sort as the database sorts the versions.

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::names::shown;
use model::plan::Plan;
use model::reject::Code;
use records::Parsed;

use super::refuse::refuse;
use crate::sql;

/// Rejects the records that have no version, and gives each record's rank. Theirs is empty, and so the lowest.
pub fn ranks(plan: &Plan, parsed: &mut Parsed) -> Option<Cells> {
    let column = plan.root().newer?;
    let kind = &plan.staged_type(0, column).kind;
    let (mut ranks, mut rank) = (Cells::default(), Vec::new());
    for row in 0..parsed.batch.records.len() {
        rank.clear();
        if let Some(version) = parsed.batch.nodes[0].columns[column].get(row).value() {
            push_rank(&mut rank, version, kind);
        } else {
            refuse(plan, parsed, (0, row, column), Code::NotNull, |name| {
                format!(
                    "Column {} has no value, and the target's newer goes by it. Give it one.",
                    shown(name)
                )
            });
        }
        ranks.push(Cell::Value(&rank));
    }
    Some(ranks)
}

pub fn push_rank(rank: &mut Vec<u8>, version: &[u8], kind: &Kind) {
    let bits = || sql::integer(Cell::Value(version)).unwrap_or_default();
    let signed = match kind {
        Kind::Numeric(_) => return push_numeric(rank, version),
        Kind::Float4 => float_order(f32::from_bits(bits() as u32).into()),
        Kind::Float8 => float_order(f64::from_bits(bits() as u64)),
        // Dates and timestamps are integers too.
        _ => bits(),
    };
    rank.extend_from_slice(&signed.abs_diff(i64::MIN).to_be_bytes());
}

/// In PostgreSQL, NaN is above all else, and the two zeros are equal.
fn float_order(float: f64) -> i64 {
    let size = float.abs().to_bits() as i64;
    match float {
        _ if float.is_nan() => i64::MAX,
        ..0.0 => -size,
        _ => size,
    }
}

/// The kinds of numeric, from the lowest.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    MinusInfinity,
    Negative,
    Zero,
    Positive,
    Infinity,
    NotANumber,
}

/// A numeric is its length, weight, sign and scale, and then digits in base 10,000.
fn push_numeric(rank: &mut Vec<u8>, numeric: &[u8]) {
    let [_, weight, sign, _, digits @ ..] = numeric.as_chunks::<2>().0 else { return };
    let is_significant = |digit: &[u8; 2]| *digit != [0, 0];
    let ends = digits.iter().position(is_significant).zip(digits.iter().rposition(is_significant));
    let class = match (u16::from_be_bytes(*sign), ends) {
        (0xC000, _) => Class::NotANumber,
        (0xD000, _) => Class::Infinity,
        (0xF000, _) => Class::MinusInfinity,
        (_, None) => Class::Zero,
        (0x4000, _) => Class::Negative,
        _ => Class::Positive,
    };
    rank.push(class as u8);
    let Some((first, last)) = ends else { return };
    let (start, weight) = (rank.len(), i32::from(i16::from_be_bytes(*weight)) - first as i32);
    rank.extend_from_slice(&weight.abs_diff(i32::MIN).to_be_bytes());
    // The end is marked below any digit, so that the order also holds when it is turned round.
    let raised = digits[first..=last].iter().map(|digit| u16::from_be_bytes(*digit).saturating_add(1));
    rank.extend(raised.chain([0]).flat_map(u16::to_be_bytes));
    if class == Class::Negative {
        rank[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}
