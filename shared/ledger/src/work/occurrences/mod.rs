//! The numbers of an `occurrence` column. A **family** is an original import and the imports of its rejects.

use model::ImportId;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::Entry;

/// A record that takes a number.
pub struct Counted {
    /// The import that it was first rejected from, if it has come back.
    pub original: Option<ImportId>,
    /// In the original.
    pub index: u64,
    pub digest: [u8; 16],
    pub spelling: Option<[u8; 16]>,
}

/// `records` has an entry for every record of the chunk.
pub async fn note(
    connection: &mut PgConnection,
    id: ImportId,
    chunk: u32,
    records: &[Option<Counted>],
) -> sqlx::Result<()> {
    fn each<T>(records: &[Option<Counted>], part: fn(&Counted) -> Option<T>) -> Vec<Option<T>> {
        records.iter().map(|record| record.as_ref().and_then(part)).collect()
    }
    let mut originals: Vec<_> = records.iter().flatten().filter_map(|record| record.original).collect();
    originals.dedup();
    let spellings = each(records, |record| record.spelling.map(Uuid::from_bytes));
    sqlx::query(
        "insert into longshore.occurrences (import_id, chunk, originals, indexes, digests, spellings)
         values ($1, $2, $3, $4, $5, $6)",
    )
    .bind(id)
    .bind(chunk as i32)
    .bind(originals)
    .bind(each(records, |record| Some(record.index as i64)))
    .bind(each(records, |record| Some(Uuid::from_bytes(record.digest))))
    .bind(spellings.iter().any(Option::is_some).then_some(spellings))
    .execute(connection)
    .await
    .map(drop)
}

/// The imports whose rejects this one holds. Empty for an ordinary file.
pub async fn originals(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<ImportId>> {
    let sql = "select distinct unnest(originals) from longshore.occurrences where import_id = $1 order by 1 limit 2";
    sqlx::query_scalar(sql).bind(id).fetch_all(connection).await
}

/// Keeps others from numbering any import of the family until the transaction ends.
pub async fn lock_family(connection: &mut PgConnection, original: ImportId) -> sqlx::Result<()> {
    let sql = "select pg_advisory_xact_lock(hashtextextended('longshore family ' || $1::text, 0))";
    sqlx::query(sql).bind(original).execute(connection).await.map(drop)
}

/// Whether all its chunks have their numbers, and no purge has taken any.
pub async fn is_numbered(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<bool> {
    let sql = "select count(*) from longshore.occurrences where import_id = $1 and numbers is not null";
    let chunks: i64 = sqlx::query_scalar(sql).bind(entry.id).fetch_one(connection).await?;
    Ok(Some(chunks) == entry.chunks.map(i64::from))
}

/// Numbers an ordinary file's records, and so begins a family.
pub async fn number_original(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    join_in_bulk(connection).await?;
    let sql = concat!(include_str!("records.sql"), include_str!("original.sql"), include_str!("store.sql"));
    sqlx::query(sql).bind(id).bind(id).bind(id).persistent(false).execute(connection).await.map(drop)
}

/// Numbers rejects that have come back. Gives the index of one that is there twice, which spoils the numbers.
pub async fn number_rejects(
    connection: &mut PgConnection,
    entry: &Entry,
    original: ImportId,
) -> sqlx::Result<Option<i64>> {
    join_in_bulk(connection).await?;
    let sql = concat!(include_str!("records.sql"), include_str!("rejects.sql"), include_str!("store.sql"));
    let family = entry.kind().is_kept().then_some(original);
    sqlx::query_scalar(sql)
        .bind(entry.id)
        .bind(original)
        .bind(family)
        .persistent(false)
        .fetch_one(connection)
        .await
}

/// The planner takes every array to be short.
async fn join_in_bulk(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("SET LOCAL enable_nestloop = off").execute(connection).await.map(drop)
}

/// One for each record of the chunk: none for a record that does not count.
pub async fn numbers(
    connection: &mut PgConnection,
    id: ImportId,
    chunk: u32,
) -> sqlx::Result<Vec<Option<i64>>> {
    let query =
        sqlx::query_scalar("select numbers from longshore.occurrences where import_id = $1 and chunk = $2");
    query.bind(id).bind(chunk as i32).fetch_one(connection).await
}
