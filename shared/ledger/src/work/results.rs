//! What `returning` reports, by import and index.

use model::ImportId;
use model::result::RecordResult;
use sqlx::PgConnection;

const PAGE_ROWS: i64 = 5000;
const PAGE_BYTES: i64 = 4 << 20;

pub async fn add(connection: &mut PgConnection, id: ImportId, results: &[RecordResult]) -> sqlx::Result<()> {
    if results.is_empty() {
        return Ok(());
    }
    sqlx::query(
        "insert into longshore.results select $1, * from unnest($2::bigint[], $3::text[], $4::text[])",
    )
    .bind(id)
    .bind(results.iter().map(|result| result.index as i64).collect::<Vec<_>>())
    .bind(results.iter().map(|result| result.outcome.as_str()).collect::<Vec<_>>())
    .bind(results.iter().map(|result| result.values.as_str()).collect::<Vec<_>>())
    .execute(connection)
    .await
    .map(drop)
}

/// The next results after this index, in file order. None are left when it gives none.
pub async fn page(
    connection: &mut PgConnection,
    id: ImportId,
    after: u64,
) -> sqlx::Result<Vec<RecordResult>> {
    crate::rejects::walk_the_index(connection).await?;
    let query = sqlx::query_as(
        "select index, outcome, columns from (
             select *, sum(octet_length(columns)) over (order by index) - octet_length(columns) as bytes_before
             from longshore.results where import_id = $1 and index > $2 order by index limit $3
         ) page where bytes_before < $4 order by index",
    );
    let rows: Vec<(i64, _, _)> =
        query.bind(id).bind(after as i64).bind(PAGE_ROWS).bind(PAGE_BYTES).fetch_all(connection).await?;
    let result =
        |(index, outcome, values): (i64, _, _)| RecordResult { index: index.unsigned_abs(), outcome, values };
    Ok(rows.into_iter().map(result).collect())
}
