//! Rejects, by import, file and index. The file is none unless the import is a set.

use std::ops::Range;

use model::ImportId;
use model::reject::Reject;
use postgres::encoding::Lacking;
use sqlx::PgConnection;

type Row = (i64, Option<i64>, String, Option<String>, String, Option<String>, Option<String>);

/// The stored index has the record's in these low bits, and the file's number above them.
pub(crate) const INDEX_BITS: i32 = 40;

fn stored(file: Option<u32>, index: u64) -> i64 {
    (i64::from(file.unwrap_or(0)) << INDEX_BITS) + index as i64
}

fn in_file(stored: i64) -> u64 {
    stored.unsigned_abs() % (1 << INDEX_BITS)
}

/// Those that a file's rejects can have.
pub(crate) fn span(file: Option<u32>) -> Range<i64> {
    stored(file, 0)..stored(file, 1 << INDEX_BITS)
}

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
    .bind(rejects.iter().map(|reject| stored(reject.file_number, reject.index)).collect::<Vec<_>>())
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
    file: Option<u32>,
    indexes: Range<u64>,
) -> sqlx::Result<Vec<u64>> {
    let sql =
        "select index from longshore.rejects where import_id = $1 and index >= $2 and index < $3 order by 1";
    let query =
        sqlx::query_scalar(sql).bind(id).bind(stored(file, indexes.start)).bind(stored(file, indexes.end));
    Ok(query.fetch_all(connection).await?.into_iter().map(in_file).collect())
}

/// The numbers, rising, of a set's files that have any.
pub async fn files(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<u32>> {
    walk_the_index(connection).await?;
    let query = sqlx::query_scalar(
"select number from longshore.files where import_id = $1 and number = (
             select index >> $2 from longshore.rejects where import_id = $1 and index > number::bigint << $2 order by index limit 1)
         order by 1",
);
    Ok(query
        .bind(id)
        .bind(INDEX_BITS)
        .fetch_all(connection)
        .await?
        .into_iter()
        .map(i32::unsigned_abs)
        .collect())
}

/// Statistics know nothing of a new import's rows, so the planner would fetch and sort them all to give a few.
pub(crate) async fn walk_the_index(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("SET LOCAL enable_bitmapscan = off").execute(connection).await.map(drop)
}

/// The next rejects after this index, in file order.
pub async fn page(
    connection: &mut PgConnection,
    id: ImportId,
    file: Option<u32>,
    after: u64,
    most: u64,
) -> sqlx::Result<Vec<Reject>> {
    walk_the_index(connection).await?;
    let query = sqlx::query_as(
        "select index, line, code, place, message, constraint_name, remedy from longshore.rejects
         where import_id = $1 and index > $2 and index < $4 order by index limit $3",
    );
    let query = query.bind(id).bind(stored(file, after)).bind(most as i64).bind(span(file).end);
    let rows: Vec<Row> = query.fetch_all(connection).await?;
    let reject = |(index, line, code, column, message, constraint, remedy): Row| Reject {
        file_number: file,
        index: in_file(index),
        line: line.map(i64::unsigned_abs),
        code: code.into(),
        column,
        message,
        constraint,
        remedy,
    };
    Ok(rows.into_iter().map(reject).collect())
}
