//! Looking up the names of the records that are being written.

use model::batch::Batch;
use model::options::Mode;
use model::plan::{Lookup, Plan};
use sqlx::PgConnection;

use super::mirror;
use super::writer::Writer;
use crate::lookup::{Lookups, Names, Site, lookup_at};
use crate::sql::Statement;

/// For each node, the rows of these records.
pub fn rows_of(plan: &Plan, batch: &Batch, records: &[usize]) -> Vec<Vec<usize>> {
    let mut rows = vec![records.to_vec()];
    for (node, own) in plan.nodes.iter().enumerate() {
        let Some(parent) = own.parent else { continue };
        rows.push(rows[parent].iter().flat_map(|&row| batch.nodes[node].under(row)).collect());
    }
    rows
}

pub async fn of_records(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    records: &[usize],
) -> sqlx::Result<Lookups> {
    let mut lookups = Lookups::default();
    if writer.plan.lookups.is_empty() {
        return Ok(lookups);
    }
    for (node, rows) in rows_of(writer.plan, batch, records).into_iter().enumerate() {
        for column in writer.plan.nodes[node].columns_where(|fill| fill.lookup().is_some()) {
            lookups.all.push(of_column(connection, writer, batch, (node, column), &rows).await?);
        }
    }
    Ok(lookups)
}

pub async fn of_column(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    (node, column): Site,
    rows: &[usize],
) -> sqlx::Result<Names> {
    let plan = writer.plan;
    let lookup = lookup_at(plan, (node, column));
    // A mirror may delete last. A row that it is about to delete must neither be named nor make a name ambiguous.
    let stays = |statement: &mut Statement| match writer.options.mode() {
        Mode::Mirror if loses_deleted_roots(plan, lookup) => {
            format!("({}) IS NOT TRUE", mirror::is_doomed(plan, statement))
        }
        _ => "true".to_owned(),
    };
    Names::find_where(connection, plan, (node, column), &batch.nodes[node].columns[column], rows, stays).await
}

/// Whether a lookup finds the root's rows, but would not find those that a mirror is yet to delete.
fn loses_deleted_roots(plan: &Plan, lookup: &Lookup) -> bool {
    let root = plan.root();
    lookup.source.table == root.table.name
        && mirror::deletes_last(plan)
        && root
            .soft_delete()
            .is_none_or(|mark| lookup.tested_columns().contains(&root.table.columns[mark].name.as_str()))
}
