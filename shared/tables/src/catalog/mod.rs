//! Reading a table's columns, keys and constraints.

mod canonical;
mod extensions;
mod find;
mod layers;
mod types;

use model::catalog::{Name, Table, ValueType};
use model::plan::Plan;
use model::{Code, Notice};
use serde_json::{Value, json};
use sqlx::PgConnection;
use sqlx::types::Json;

pub(crate) use extensions::without_addresses;
pub(crate) use find::spellings;
pub use find::{NotFound, referring_to};

use crate::Error;
use crate::sql::qualified;

/// The table that a person means by `name`.
pub async fn table(connection: &mut PgConnection, name: &str) -> sqlx::Result<Result<Table, NotFound>> {
    const SQL: &str =
        concat!(include_str!("table.sql"), include_str!("signature.sql"), "from pg_class c where c.oid = $1");
    let (id, name) = match find::find(connection, name).await? {
        Ok(found) => found,
        Err(missing) => return Ok(Err(missing)),
    };
    let (Json(table), signature) = sqlx::query_as(SQL).bind(id).fetch_one(connection).await?;
    complete(table, name, signature).map(Ok).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// The query gives a [`Table`] but for these two fields, and for its columns' types, which it only describes.
fn complete(mut table: Value, name: Name, signature: String) -> serde_json::Result<Table> {
    (table["name"], table["signature"]) = (json!(name), json!(signature));
    for column in table["columns"].as_array_mut().into_iter().flatten() {
        let described: types::Described = serde_json::from_value(column["value_type"].take())?;
        column["value_type"] = json!(ValueType::from(described));
    }
    serde_json::from_value(table)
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
