//! The tables that a write can change by way of foreign keys.

use model::catalog::Name;
use sqlx::PgConnection;

/// These tables, and those whose foreign keys act on a change to them, each with the names of its columns.
pub async fn within_reach(
    connection: &mut PgConnection,
    tables: &[Name],
) -> sqlx::Result<Vec<(Name, Vec<String>)>> {
    let query = sqlx::query_as(
        "with recursive reached (id) as (
             select c.oid from unnest($1::text[], $2::text[]) given (schema, name)
             join pg_namespace n on n.nspname = given.schema::name
             join pg_class c on c.relnamespace = n.oid and c.relname = given.name::name
             union
             select k.conrelid from reached join pg_constraint k on k.confrelid = reached.id
             where k.confdeltype in ('c', 'n', 'd') or k.confupdtype in ('c', 'n', 'd')
         )
         select n.nspname::text, c.relname::text,
             array(select attname::text from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped)
         from reached join pg_class c on c.oid = reached.id join pg_namespace n on n.oid = c.relnamespace",
    );
    let (schemas, names): (Vec<_>, Vec<_>) =
        tables.iter().map(|table| (&*table.schema, &*table.name)).unzip();
    let rows: Vec<(_, _, _)> = query.bind(schemas).bind(names).fetch_all(connection).await?;
    Ok(rows.into_iter().map(|(schema, name, columns)| (Name { schema, name }, columns)).collect())
}
