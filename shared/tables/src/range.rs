//! The quick way to write many rows whose integer keys lie close together: one scan of their range, joined by a hash.
//!
//! It spares the server a search for each row, which is about a fifth of an update's cost.

use model::catalog::{Index, Table};
use model::cells::Cells;
use sqlx::PgConnection;

use crate::sql::{integer, stored};

/// All of a range is read if it can hold no more than this many rows for each one wanted.
const SPARSEST: i128 = 3;
const WORTH_A_JOIN: usize = 1000;
/// With more cells than this, a statement's arrays and hash table outgrow the processor's cache.
const CELLS_AT_ONCE: usize = 1 << 15;

pub fn is_dense(low: i64, high: i64, wanted: usize) -> bool {
    i128::from(high) - i128::from(low) < SPARSEST * wanted as i128
}

/// Each pick after its integer key, in rising order.
pub fn by_key(keys: &Cells, picks: &[usize]) -> Vec<(i64, usize)> {
    let mut rows: Vec<_> = picks.iter().filter_map(|&row| Some((integer(keys.get(row))?, row))).collect();
    rows.sort_unstable();
    rows
}

pub struct Range {
    pub column: usize,
    low: i64,
    high: i64,
}

impl Range {
    /// Of the picks of `keys`, which gives the values of a column of the unique index. None if this way is not open.
    pub fn of<'a>(
        table: &Table,
        index: &Index,
        keys: impl FnOnce(usize) -> Option<&'a Cells>,
        picks: &[usize],
    ) -> Option<Self> {
        let (&[column], None) = (&index.columns[..], &index.predicate) else { return None };
        let is_plain = table.columns[column].value_type.kind.is_integer() && !table.has_rules_or_policies;
        let keys = keys(column).filter(|_| is_plain && picks.len() >= WORTH_A_JOIN)?;
        let widen = |(low, high): (i64, i64), &row: &usize| {
            integer(keys.get(row)).map(|key| (low.min(key), high.max(key)))
        };
        let (low, high) = picks.iter().try_fold((i64::MAX, i64::MIN), widen)?;
        is_dense(low, high, picks.len()).then_some(Self { column, low, high })
    }

    /// Cuts it into ranges that are written fastest one by one, each with its picks.
    pub fn split(&self, table: &Table, keys: &Cells, picks: &[usize]) -> Vec<(Self, Vec<usize>)> {
        let rows = by_key(keys, picks);
        // A trigger may check a rule that holds only once all the rows are written.
        let most = match table.lacks_update_triggers {
            true => (CELLS_AT_ONCE / table.columns.len()).max(WORTH_A_JOIN),
            false => picks.len(),
        };
        let part = |rows: &[(i64, usize)]| {
            let range = Self { column: self.column, low: rows[0].0, high: rows[rows.len() - 1].0 };
            (range, rows.iter().map(|&(_, row)| row).collect())
        };
        rows.chunks(picks.len().div_ceil(picks.len().div_ceil(most))).map(part).collect()
    }

    /// That `t` is in the range, and has this key. The statement must follow [`Self::prepare`].
    ///
    /// It gives nested loops back as it starts, so that triggers are planned as ever.
    pub fn condition(&self, table: &Table, key: &str) -> String {
        let (own, Self { low, high, .. }) = (stored(&table.columns[self.column]), self);
        format!(
            "{own} BETWEEN '{low}'::int8 AND '{high}'::int8 AND {own} = {key}
             AND (SELECT set_config('enable_nestloop', NULL, true)) IS NOT NULL"
        )
    }

    /// A planner that believes the range empty would go through all the rows given for each one that it holds.
    pub async fn prepare(connection: &mut PgConnection) -> sqlx::Result<()> {
        sqlx::raw_sql("SET LOCAL enable_nestloop = off").execute(connection).await.map(drop)
    }
}

/// Whether one row's update can depend on another's having gone first. A join takes them in any order.
pub fn needs_order(table: &Table) -> bool {
    table.has_before_trigger
        || table.has_volatile_check
        || table.indexes.iter().filter(|index| index.unique).count() > 1
}
