//! Reading a table's columns, keys and constraints.

mod canonical;
mod extensions;
mod find;
mod layers;
mod types;

use model::catalog::{Check, Column, ForeignKey, Index, SequenceEnd, Table};
use model::plan::Plan;
use model::{Code, Notice};
use serde::Deserialize;
use sqlx::PgConnection;
use sqlx::types::Json;

pub(crate) use extensions::without_addresses;
pub(crate) use find::spellings;
pub use find::{NotFound, referring_to};

use crate::Error;
use crate::sql::qualified;

#[derive(Deserialize)]
struct TableRow {
    partitioned: bool,
    has_before_trigger: bool,
    has_rules_or_policies: bool,
    has_volatile_check: bool,
    columns: Vec<ColumnRow>,
    indexes: Vec<Index>,
    checks: Vec<Check>,
    foreign_keys: Vec<ForeignKey>,
}

#[derive(Deserialize)]
struct ColumnRow {
    name: String,
    not_null: bool,
    generated: bool,
    is_identity: bool,
    identity_always: bool,
    sequence: Option<String>,
    sequence_end: Option<SequenceEnd>,
    default: Option<String>,
    #[serde(flatten)]
    described: types::Described,
}

/// The table that a person means by `name`.
pub async fn table(connection: &mut PgConnection, name: &str) -> sqlx::Result<Result<Table, NotFound>> {
    const SQL: &str =
        concat!(include_str!("table.sql"), include_str!("signature.sql"), "from pg_class c where c.oid = $1");
    let (id, name) = match find::find(connection, name).await? {
        Ok(found) => found,
        Err(missing) => return Ok(Err(missing)),
    };
    let (Json(row), signature): (Json<TableRow>, String) =
        sqlx::query_as(SQL).bind(id).fetch_one(connection).await?;
    let columns = row.columns.into_iter().map(|column| Column {
        name: column.name,
        value_type: column.described.into(),
        not_null: column.not_null,
        default: column.default,
        generated: column.generated,
        is_identity: column.is_identity,
        identity_always: column.identity_always,
        sequence: column.sequence,
        sequence_end: column.sequence_end,
    });
    Ok(Ok(Table {
        name,
        columns: columns.collect(),
        indexes: row.indexes,
        checks: row.checks,
        foreign_keys: row.foreign_keys,
        partitioned: row.partitioned,
        has_before_trigger: row.has_before_trigger,
        has_rules_or_policies: row.has_rules_or_policies,
        has_volatile_check: row.has_volatile_check,
        signature,
    }))
}

/// Fails if a table is no longer as the plan found it. Called after writing, when the write's locks keep it so.
pub async fn ensure_unchanged(connection: &mut PgConnection, plan: &Plan) -> Result<(), Error> {
    const SQL: &str = concat!(
        "select (select ",
        include_str!("signature.sql"),
        "from pg_class c where c.oid = to_regclass(t.name))
         from unnest($1::text[]) with ordinality t (name, n) order by t.n"
    );
    let names: Vec<_> = plan.nodes.iter().map(|node| qualified(&node.table.name)).collect();
    let signatures: Vec<Option<String>> = sqlx::query_scalar(SQL).bind(names).fetch_all(connection).await?;
    let mut tables = plan.nodes.iter().map(|node| &node.table).zip(signatures);
    match tables.find(|(table, now)| now.as_ref() != Some(&table.signature)) {
        None => Ok(()),
        Some((table, now)) => {
            let fate = if now.is_some() { "altered" } else { "dropped" };
            let message = format!(
                "Table {} was {fate} during the import. Check the target against it, then retry the import.",
                table.name
            );
            Err(Notice::new(Code::TableChanged, message).into())
        }
    }
}
