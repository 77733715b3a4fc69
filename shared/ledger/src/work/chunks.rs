//! The chunk ledger and the staged batches.

use model::ImportId;
use model::tally::Tally;
use sqlx::PgConnection;
use sqlx::types::Json;

pub struct Staged {
    pub batch: Vec<u8>,
    /// Places in the batch, rising.
    pub superseded: Vec<i32>,
}

/// Enters a chunk in the ledger. False if it is there already.
pub async fn claim_staging(connection: &mut PgConnection, id: ImportId, number: u32) -> sqlx::Result<bool> {
    let query = sqlx::query(
        "insert into longshore.chunks (import_id, number) values ($1, $2) on conflict do nothing",
    );
    Ok(query.bind(id).bind(number as i32).execute(connection).await?.rows_affected() == 1)
}

pub async fn stage(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
    key_digests: &[u8],
    batch: &[u8],
) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.staging values ($1, $2, $3, $4, $5)");
    let digests = key_digests.as_chunks::<16>().0;
    let ends = digests.first().zip(digests.last()).filter(|_| digests.is_sorted_by(|a, b| a < b));
    let span = ends.map(|(first, last)| [*first, *last].concat());
    query
        .bind(id)
        .bind(number as i32)
        .bind(key_digests)
        .bind(span)
        .bind(batch)
        .execute(connection)
        .await
        .map(drop)
}

/// Whether the keys' digests rise from the first record to the last, so that none can repeat.
pub async fn keys_rise(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar(
        "select coalesce(bool_and(span is not null and coalesce(substr(span, 1, 16) > substr(before, 17), true)), true)
         from (select rising_span as span, lag(rising_span) over (order by number) as before
               from longshore.staging where import_id = $1) spans",
    );
    query.bind(id).fetch_one(connection).await
}

/// The staged chunks from this number on.
pub async fn staged_from(connection: &mut PgConnection, id: ImportId, first: u32) -> sqlx::Result<Vec<u32>> {
    let query =
        sqlx::query_scalar("select number from longshore.chunks where import_id = $1 and number >= $2");
    Ok(unsigned(query.bind(id).bind(first as i32).fetch_all(connection).await?))
}

pub async fn key_digests(
    connection: &mut PgConnection,
    id: ImportId,
    numbers: std::ops::Range<u32>,
) -> sqlx::Result<Vec<(i32, Vec<u8>)>> {
    let sql = "select number, key_digests from longshore.staging where import_id = $1 and number >= $2 and number < $3";
    sqlx::query_as(sql)
        .bind(id)
        .bind(numbers.start as i32)
        .bind(numbers.end as i32)
        .fetch_all(connection)
        .await
}

pub async fn supersede(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
    places: &[i32],
) -> sqlx::Result<()> {
    let query =
        sqlx::query("update longshore.chunks set superseded = $3 where import_id = $1 and number = $2");
    query.bind(id).bind(number as i32).bind(places).execute(connection).await.map(drop)
}

/// Marks a chunk committed, in the transaction that commits it. False if another has.
///
/// While that other is still open, this waits for it, so a repeated message outlives a worker that dies.
pub async fn claim_commit(connection: &mut PgConnection, id: ImportId, number: u32) -> sqlx::Result<bool> {
    let sql =
        "update longshore.chunks set committed = true where import_id = $1 and number = $2 and not committed";
    Ok(sqlx::query(sql).bind(id).bind(number as i32).execute(connection).await?.rows_affected() == 1)
}

pub async fn load(connection: &mut PgConnection, id: ImportId, number: u32) -> sqlx::Result<Staged> {
    let query = sqlx::query_as(
        "select s.batch, c.superseded from longshore.chunks c join longshore.staging s using (import_id, number)
         where import_id = $1 and number = $2",
    );
    let (batch, superseded) = query.bind(id).bind(number as i32).fetch_one(connection).await?;
    Ok(Staged { batch, superseded })
}

/// The chunks below this number that have not been committed.
pub async fn uncommitted(connection: &mut PgConnection, id: ImportId, below: u32) -> sqlx::Result<Vec<u32>> {
    let sql = "select number from longshore.chunks where import_id = $1 and number < $2 and not committed order by 1";
    Ok(unsigned(sqlx::query_scalar(sql).bind(id).bind(below as i32).fetch_all(connection).await?))
}

/// Leaves a tally for a coordinator to add to the import's.
pub async fn leave_tally(connection: &mut PgConnection, id: ImportId, tally: &Tally) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.tallies (import_id, tally) values ($1, $2)");
    query.bind(id).bind(Json(tally)).execute(connection).await.map(drop)
}

fn unsigned(numbers: Vec<i32>) -> Vec<u32> {
    numbers.into_iter().map(i32::unsigned_abs).collect()
}
