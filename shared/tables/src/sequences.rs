//! Moving sequences past the ids that a file brings.

use model::batch::Batch;
use model::catalog::{Kind, SequenceEnd};
use model::cells::Cell;
use model::options::Mode;
use model::plan::{Actor, Plan};
use model::tally::Tally;
use sqlx::PgConnection;

use crate::{actor, sql};

/// Notes the furthest explicit id for each sequence.
pub fn note_ids(plan: &Plan, mode: Mode, batch: &Batch, tally: &mut Tally) {
    // An update inserts no root row, but it does insert children.
    for (place, node) in plan.nodes.iter().enumerate().skip(usize::from(mode == Mode::Update)) {
        for column in node.columns_where(|fill| fill.is_staged() && fill.lookup().is_none()) {
            let described = &node.table.columns[column];
            let (Some(sequence), Some(end)) = (&described.sequence, described.sequence_end) else { continue };
            let kind = &described.value_type.kind;
            let cells = batch.nodes[place].columns[column].iter().enumerate();
            let good = cells.filter(|&(row, _)| batch.records[batch.record_of(plan, place, row)].is_sound());
            let ids = good.filter_map(|(_, cell)| id(cell, kind));
            // There is no moving past the last value: the sequence would be left with none to give.
            let most = largest(kind);
            let furthest = match end {
                SequenceEnd::UpTo(last) => ids.filter(|&id| id < last.min(most)).max(),
                SequenceEnd::DownTo(last) => ids.filter(|&id| id > last.max(-most)).min().map(|id| -id),
            };
            if let Some(id) = furthest {
                tally.saw_id(sequence.clone(), id);
            }
        }
    }
}

/// A column may be narrower than its sequence.
fn largest(kind: &Kind) -> i64 {
    match *kind {
        Kind::Int2 => i16::MAX.into(),
        Kind::Int4 => i32::MAX.into(),
        Kind::Numeric(Some((precision, scale))) => {
            let digits = u32::try_from(i32::from(precision) - i32::from(scale)).unwrap_or(0);
            10i64.checked_pow(digits).map_or(i64::MAX, |power| power - 1)
        }
        _ => i64::MAX,
    }
}

/// The whole part of a staged number.
fn id(cell: Cell<'_>, kind: &Kind) -> Option<i64> {
    let bytes = cell.value()?;
    match kind {
        Kind::Int2 | Kind::Int4 | Kind::Int8 => sql::integer(cell),
        Kind::Float4 => Some(f32::from_be_bytes(bytes.try_into().ok()?) as i64),
        Kind::Float8 => Some(f64::from_be_bytes(bytes.try_into().ok()?) as i64),
        Kind::Numeric(_) => {
            // The length, weight, sign and scale, then digits in base 10,000.
            let word = |n: usize| bytes.get(2 * n..)?.first_chunk().map(|&word| i16::from_be_bytes(word));
            let sign = match word(2)? {
                0 => 1,
                0x4000 => -1,
                _ => return None,
            };
            let mut digits = (0..=word(1)?).map(|n| i64::from(word(4 + n as usize).unwrap_or(0)));
            digits.try_fold(0i64, |id, digit| id.checked_mul(10_000)?.checked_add(sign * digit))
        }
        _ => None,
    }
}

/// Moves each sequence on to its furthest explicit id, and never back.
pub async fn advance(connection: &mut PgConnection, plan: &Plan, tally: &Tally) -> sqlx::Result<()> {
    let mover = Actor { role: plan.actor.role.clone(), ..Actor::default() };
    actor::enter(connection, &mover).await?;
    for (sequence, id) in &tally.highest_ids {
        sqlx::query(
            "select setval(seqrelid, (way * $2)::bigint) from pg_sequence, sign(seqincrement::numeric) way
             where seqrelid = to_regclass($1) and way * $2 between seqmin and seqmax
               and coalesce($2 > way * pg_sequence_last_value(seqrelid), $2 >= way * $3)",
        )
        .bind(sequence)
        .bind(id)
        .bind(next_if_unused(connection, sequence).await?)
        .execute(&mut *connection)
        .await?;
    }
    actor::leave(connection, &mover).await
}

/// A sequence that was restarted and not drawn from since reports no last value, only this.
async fn next_if_unused(connection: &mut PgConnection, sequence: &str) -> sqlx::Result<i64> {
    // The catalog wrote this name, already quoted.
    let sql = sqlx::AssertSqlSafe(format!("select last_value from {sequence}"));
    sqlx::query_scalar(sql).persistent(false).fetch_one(connection).await
}
