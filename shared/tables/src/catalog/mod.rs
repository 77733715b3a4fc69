//! Reading a table's columns, keys and constraints.

mod access;
mod canonical;
mod extensions;
mod find;
mod indirect;
mod layers;
mod named_type;
mod reach;
mod referrers;
mod types;

use model::catalog::{Name, Table, ValueType};
use model::plan::{Node, Plan};
use model::{Code, Notice};
use serde_json::{Value, json};
use sqlx::PgConnection;
use sqlx::types::Json;

pub(crate) use access::Access;
pub(crate) use extensions::without_addresses;
pub(crate) use find::{Form, Searched, spellings};
pub use find::{NotFound, Schema, referring_to, schema};
pub use indirect::indirect_links;
pub(crate) use named_type::named_type;
pub use reach::within_reach;
pub(crate) use referrers::{OnDelete, Referrer, referrers};

use self::find::Among;
use crate::Error;
use crate::sql::qualified;

/// The table that a person means by `name`.
pub async fn table(connection: &mut PgConnection, name: &str) -> sqlx::Result<Result<Table, NotFound>> {
    read(connection, name, Among::Tables).await
}

/// The table or view that a lookup means by `name`.
pub(crate) async fn searched(
    connection: &mut PgConnection,
    name: &str,
) -> sqlx::Result<Result<Searched, NotFound>> {
    match read(connection, name, Among::TablesAndViews).await? {
        Ok(table) => Searched::of(connection, table).await.map(Ok),
        Err(missing) => Ok(Err(missing)),
    }
}

async fn read(
    connection: &mut PgConnection,
    name: &str,
    among: Among,
) -> sqlx::Result<Result<Table, NotFound>> {
    const SQL: &str = concat!(
        include_str!("attributes.sql"),
        include_str!("types.sql"),
        include_str!("table.sql"),
        include_str!("signature.sql"),
        "from pg_class c where c.oid = $1"
    );
    let (id, name) = match find::find(connection, name, among).await? {
        Ok(found) => found,
        Err(missing) => return Ok(Err(missing)),
    };
    let (Json(table), signature) = sqlx::query_as(SQL).bind(id).fetch_one(connection).await?;
    complete(table, name, signature).map(Ok).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// The query gives a [`Table`] but for these two fields, and for its types, which it only describes.
fn complete(mut table: Value, name: Name, signature: String) -> serde_json::Result<Table> {
    (table["name"], table["signature"]) = (json!(name), json!(signature));
    complete_types(&mut table["columns"])?;
    for index in table["indexes"].as_array_mut().into_iter().flatten() {
        complete_types(&mut index["parts"])?;
    }
    serde_json::from_value(table)
}

fn complete_types(list: &mut Value) -> serde_json::Result<()> {
    for item in list.as_array_mut().into_iter().flatten() {
        let described: types::Described = serde_json::from_value(item["value_type"].take())?;
        item["value_type"] = json!(ValueType::from(described));
    }
    Ok(())
}

/// Each table's signature as it is now. None for one that is gone.
pub(crate) async fn signatures(
    connection: &mut PgConnection,
    tables: &[&Name],
) -> sqlx::Result<Vec<Option<String>>> {
    // The subquery hides the number of names, or the server would plan this afresh for every chunk.
    const SQL: &str = concat!(
        "select (select ",
        include_str!("signature.sql"),
        "from pg_class c where c.oid = to_regclass(t.name))
         from unnest((select $1::text[])) with ordinality t (name, n) order by t.n"
    );
    sqlx::query_scalar(SQL)
        .bind(tables.iter().copied().map(qualified).collect::<Vec<_>>())
        .fetch_all(connection)
        .await
}

/// Fails if a table is no longer as the plan found it. Called after writing, when the write's locks keep it so.
pub async fn ensure_unchanged(connection: &mut PgConnection, plan: &Plan) -> Result<(), Error> {
    let names: Vec<_> = plan.nodes.iter().map(|node| &node.table.name).collect();
    let signatures = signatures(connection, &names).await?;
    for (node, now) in plan.nodes.iter().zip(signatures) {
        if now.as_ref() != Some(&node.table.signature) || !has_key_expressions(connection, node).await? {
            let fate = if now.is_some() { "altered" } else { "dropped" };
            let message = format!(
                "Table {} was {fate} during the import. Check the target against it, then retry the import.",
                node.table.name
            );
            return Err(Notice::new(Code::TableChanged, message).into());
        }
    }
    Ok(())
}

/// Whether a unique index still has the key's expressions, if it has any. The signature leaves them out.
async fn has_key_expressions(connection: &mut PgConnection, node: &Node) -> sqlx::Result<bool> {
    let Some(index) = node.expression_index() else { return Ok(true) };
    let query = sqlx::query_scalar(
        "select exists (
             select from pg_index x where x.indrelid = to_regclass($1) and x.indisunique and x.indisvalid
             and $2 = array(select pg_get_indexdef(x.indexrelid, n, false) from generate_series(1, x.indnkeyatts) n)
         )",
    );
    let parts: Vec<_> = index.parts.iter().map(|part| part.sql.as_str()).collect();
    query.bind(qualified(&node.table.name)).bind(parts).fetch_one(connection).await
}
