//! Tables whose rows have no address of their own, which is how Longshore goes back to a row that it has found.

use model::catalog::Name;
use sqlx::PgConnection;

use crate::sql::qualified;

/// A catalog that an extension adds, whether it lists the table `$1`, and what such a table is.
const EXTENSIONS: [(&str, &str, &str); 2] = [
    (
        "pg_dist_partition",
        "select exists (select from pg_dist_partition where logicalrelid = to_regclass($1))",
        "a Citus table, where rows on different shards have the same ctid",
    ),
    (
        "timescaledb_information.chunks",
        "select exists (select from timescaledb_information.chunks
                        where is_compressed and format('%I.%I', hypertable_schema, hypertable_name) =
                              (select format('%s.%I', relnamespace::regnamespace, relname)
                               from pg_class where oid = to_regclass($1)))",
        "a TimescaleDB hypertable with compressed chunks, whose rows have no ctid",
    ),
];

/// What the table is, if it is one of those.
pub async fn without_addresses(
    connection: &mut PgConnection,
    table: &Name,
) -> sqlx::Result<Option<&'static str>> {
    // By its schema first, as a name cannot be looked up in one that is closed.
    let query = sqlx::query_scalar(
        "select name from unnest($1::text[]) name
         where case when name like '%.%' and has_schema_privilege(to_regnamespace(split_part(name, '.', 1)), 'USAGE') is not true
                    then false else has_table_privilege(to_regclass(name), 'SELECT') end",
    );
    let present: Vec<String> =
        query.bind(EXTENSIONS.map(|(catalog, ..)| catalog)).fetch_all(&mut *connection).await?;
    for (catalog, lists, kind) in EXTENSIONS {
        if present.iter().any(|name| name == catalog)
            && sqlx::query_scalar(lists).bind(qualified(table)).fetch_one(&mut *connection).await?
        {
            return Ok(Some(kind));
        }
    }
    Ok(None)
}
