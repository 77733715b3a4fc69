//! Rejects, by import and index.

use model::ImportId;
use model::reject::Reject;
use postgres::encoding::Lacking;
use sqlx::PgConnection;

type Row = (i64, Option<i64>, String, Option<String>, String, Option<String>, Option<String>);

pub async fn add(connection: &mut PgConnection, id: ImportId, rejects: &[Reject]) -> sqlx::Result<()> {
    if rejects.is_empty() {
        return Ok(());
    }
    let quoting =
        rejects.iter().flat_map(|reject| [&*reject.message, reject.column.as_deref().unwrap_or_default()]);
    let quoting: Vec<_> = quoting.collect();
    let lacking = Lacking::among(connection, &quoting).await?;
    sqlx::query(
        "insert into longshore.rejects
         select $1, * from unnest($2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[])",
    )
    .bind(id)
    .bind(rejects.iter().map(|reject| reject.index as i64).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| reject.line.map(|line| line as i64)).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| reject.code.as_str()).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| reject.column.as_deref().map(|place| lacking.spell_out(place))).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| lacking.spell_out(&reject.message)).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| reject.constraint.as_deref()).collect::<Vec<_>>())
    .bind(rejects.iter().map(|reject| reject.remedy.as_deref()).collect::<Vec<_>>())
    .execute(connection)
    .await
    .map(drop)
}

/// The indexes, rising, of those among these records that have been rejected.
pub async fn among(
    connection: &mut PgConnection,
    id: ImportId,
    indexes: std::ops::Range<u64>,
) -> sqlx::Result<Vec<u64>> {
    let sql =
        "select index from longshore.rejects where import_id = $1 and index >= $2 and index < $3 order by 1";
    let query = sqlx::query_scalar(sql).bind(id).bind(indexes.start as i64).bind(indexes.end as i64);
    Ok(query.fetch_all(connection).await?.into_iter().map(i64::unsigned_abs).collect())
}

/// Statistics know nothing of a new import's rows, so the planner would fetch and sort them all to give a few.
pub(crate) async fn walk_the_index(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("SET LOCAL enable_bitmapscan = off").execute(connection).await.map(drop)
}

/// The next rejects after this index, in file order.
pub async fn page(
    connection: &mut PgConnection,
    id: ImportId,
    after: u64,
    most: u64,
) -> sqlx::Result<Vec<Reject>> {
    walk_the_index(connection).await?;
    let query = sqlx::query_as(
        "select index, line, code, place, message, constraint_name, remedy from longshore.rejects
         where import_id = $1 and index > $2 order by index limit $3",
    );
    let rows: Vec<Row> = query.bind(id).bind(after as i64).bind(most as i64).fetch_all(connection).await?;
    let reject = |(index, line, code, column, message, constraint, remedy): Row| Reject {
        index: index.unsigned_abs(),
        line: line.map(i64::unsigned_abs),
        code: code.into(),
        column,
        message,
        constraint,
        remedy,
    };
    Ok(rows.into_iter().map(reject).collect())
}
