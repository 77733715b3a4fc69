//! A value that passes from one row to another, where the table's foreign key to itself follows the first.

use model::catalog::ForeignKey;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::sql::{self, all_of};
use crate::write::changes::{ChangeSet, Changes};
use crate::write::frame::Input;
use crate::write::rules::{Change, Rule, is_left_by_update, rule};
use crate::write::statement::matching::{self, equals};

/// The server acts on such a key after the whole statement, and would overwrite references to the value's new holder.
pub async fn keep_apart(connection: &mut PgConnection, set: &ChangeSet<'_>, node: usize) -> Result<(), Stop> {
    let (table, own) = (&set.tables[node], &set.writer.plan.nodes[node].table);
    let roots = &set.tables[0].frame.rows;
    if roots.len() == 1 {
        return Ok(());
    }
    let mut records = Vec::new();
    for key in own.foreign_keys.iter().filter(|key| key.acts_on_update && key.references == own.name) {
        let rows = takers(connection, table, key).await?;
        records.extend(rows.into_iter().map(|row| roots[table.records[row]]));
    }
    if records.is_empty() { Ok(()) } else { Err(Stop::Apart(records)) }
}

/// The rows whose update gives them a value of the key that another row still has.
async fn takers(
    connection: &mut PgConnection,
    table: &Changes<'_>,
    key: &ForeignKey,
) -> sqlx::Result<Vec<usize>> {
    let (frame, node) = (&table.frame, table.frame.node());
    let referenced: Vec<_> =
        key.referenced_columns.iter().filter_map(|name| node.table.position(name)).collect();
    let mut picks = table.rows(&[Change::Update]);
    picks.retain(|&row| referenced.iter().all(|&column| is_left_by_update(frame, row, column)));
    if picks.is_empty() || referenced.iter().all(|&column| rule(node, column) == Rule::Leave) {
        return Ok(Vec::new());
    }
    let mut input = Input::new(frame, &picks);
    let held = all_of(referenced.iter().map(|&column| equals(&mut input, column)));
    let is_own = table.places.with_key(&mut input);
    let sql = format!(
        "SELECT array_agg(i.n) FROM {} WHERE EXISTS (SELECT FROM {} t WHERE {held} AND NOT ({is_own}) OFFSET 0)",
        input.relation(),
        matching::table(node),
    );
    let result = input.statement.fetch(connection, sql).await?;
    Ok(sql::numbers(&result, 0)?.into_iter().map(|n| picks[n]).collect())
}
