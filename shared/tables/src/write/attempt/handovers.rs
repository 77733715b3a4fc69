//! A value that passes from one row to another, where the table's foreign key to itself follows the first.
//!
//! The server acts on such a key after the whole statement, and so overwrites references to the value's new holder.
//! A new value may be generated, or set by a trigger. So the old ones are read before the write, and looked up after it.

use model::cells::Cells;
use model::plan::Node;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::journal::journaled;
use crate::sql::{self, Wire, all_of, compare};
use crate::write::changes::{ChangeSet, Changes};
use crate::write::frame::{Input, stored};
use crate::write::rules::{Change, Rule, rule};
use crate::write::statement::matching::{self, has_key, has_scope};

/// What the rows that are to be updated hold in the columns that one such key refers to.
pub struct OldValues {
    picks: Vec<usize>,
    /// Each column, and its cells by the frame's rows.
    columns: Vec<(usize, Cells)>,
}

pub async fn read(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    node: usize,
) -> sqlx::Result<Vec<OldValues>> {
    let (table, own) = (&set.tables[node], &set.writer.plan.nodes[node]);
    let mut all = Vec::new();
    if set.tables[0].frame.rows.len() == 1 {
        return Ok(all);
    }
    let keys = own.table.foreign_keys.iter();
    for key in keys.filter(|key| key.acts_on_update && key.references == own.table.name) {
        let referenced: Vec<_> =
            key.referenced_columns.iter().filter_map(|name| own.table.position(name)).collect();
        let picks = table.rows(&[Change::Update]);
        if !picks.is_empty() && referenced.iter().any(|&column| may_change(own, column)) {
            all.push(OldValues::read(connection, table, picks, &referenced).await?);
        }
    }
    Ok(all)
}

pub async fn keep_apart(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    node: usize,
    all: &[OldValues],
) -> Result<(), Stop> {
    let (table, roots) = (&set.tables[node], &set.tables[0].frame.rows);
    let mut records = Vec::new();
    for old in all {
        let rows = old.handed_over(connection, table).await?;
        records.extend(rows.into_iter().map(|row| roots[table.records[row]]));
    }
    if records.is_empty() { Ok(()) } else { Err(Stop::Apart(records)) }
}

fn may_change(node: &Node, column: usize) -> bool {
    let is_computed = node.table.columns[column].generated || node.table.has_before_trigger;
    !node.is_identified_by(column) && (is_computed || rule(node, column) != Rule::Leave)
}

impl OldValues {
    async fn read(
        connection: &mut PgConnection,
        table: &Changes<'_>,
        picks: Vec<usize>,
        referenced: &[usize],
    ) -> sqlx::Result<Self> {
        let (node, mut input) = (table.frame.node(), Input::new(&table.frame, &picks));
        let is_own = table.places.with_key(&mut input);
        let value = |&column: &usize| format!("{} AS old{column}", journaled(&node.table.columns[column]));
        // A row that has moved since it was found is left out. Its update misses too, and so the attempt is made again.
        let sql = format!(
            "SELECT array_agg(i.n) {} FROM {} CROSS JOIN LATERAL (SELECT {} FROM {} t WHERE {is_own} LIMIT 1) s",
            referenced.iter().map(|column| format!(", array_agg(s.old{column})")).collect::<String>(),
            input.relation(),
            sql::join(referenced.iter().map(value), ", ", ""),
            matching::table(node),
        );
        let result = input.statement.fetch(connection, sql).await?;
        let mut order: Vec<_> = sql::numbers(&result, 0)?.into_iter().map(|n| picks[n]).zip(0..).collect();
        order.sort_unstable();
        let mut columns = Vec::new();
        for (place, &column) in referenced.iter().enumerate() {
            let (found, mut cells) = (sql::cells(&result, place + 1)?, Cells::default());
            order.iter().for_each(|&(row, at)| cells.put(row, found.get(at)));
            columns.push((column, cells));
        }
        Ok(Self { picks, columns })
    }

    /// For each value that a row with another key now holds: that row if it is among the picks, or else the one that had it.
    async fn handed_over(
        &self,
        connection: &mut PgConnection,
        table: &Changes<'_>,
    ) -> sqlx::Result<Vec<usize>> {
        let (node, mut input) = (table.frame.node(), Input::new(&table.frame, &self.picks));
        let has_old = all_of(self.columns.iter().map(|(column, cells)| {
            let value_type = input.value_type(*column);
            let old = input.array(format!("old{column}"), Wire::of(value_type), cells);
            compare(&stored(node, *column), "=", &sql::typed(&old, value_type), value_type)
        }));
        // Without the predicate of the key's index, which the write may have taken the row out of.
        let mut same = has_key(&mut input);
        same.extend(has_scope(&mut input));
        let (is_own, rows, own) = (all_of(same), input.relation(), matching::table(node));
        let sql = format!(
            "WITH taken AS MATERIALIZED (
                 SELECT i.n, t.ctid AS tid, t.tableoid AS partition FROM {rows}
                 JOIN {own} t ON {has_old} AND ({is_own}) IS NOT TRUE)
             SELECT array_agg(coalesce(i.n, taken.n)) FROM taken
             JOIN {own} t ON t.ctid = taken.tid AND t.tableoid = taken.partition LEFT JOIN {rows} ON {is_own}"
        );
        let result = input.statement.fetch(connection, sql).await?;
        Ok(sql::numbers(&result, 0)?.into_iter().map(|n| self.picks[n]).collect())
    }
}
