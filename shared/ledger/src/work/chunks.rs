//! The chunk ledger and the staged batches.

use std::ops::Range;

use model::ImportId;
use model::cells::Cells;
use model::tally::Tally;
use sqlx::PgConnection;
use sqlx::types::Json;

/// The staged batches, logged or not.
macro_rules! batches {
    () => {
        "(select * from longshore.staging union all select * from longshore.staging_cache)"
    };
}

/// Where a batch is kept.
#[derive(Clone, Copy)]
pub enum Place {
    /// Outside the WAL, where a crash or a failover loses it.
    Cache,
    Logged,
}

/// What a consumer may do with a chunk that it has been sent to stage.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Stage,
    /// It has been staged and counted, and its batch has been lost.
    Restage,
    Nothing,
}

pub struct Staged {
    /// In a set.
    pub file: Option<u32>,
    pub batch: Vec<u8>,
    /// Places in the batch, rising.
    pub superseded: Vec<i32>,
}

/// What staging has shown of a run's keys.
pub struct Survey {
    /// The batches that are there.
    pub chunks: u32,
    /// Their digests rise from the first record to the last, so none can repeat.
    pub keys_rise: bool,
    /// The size of all the ranks, under `newer`.
    pub rank_bytes: Option<u64>,
    pub has_occurrences: bool,
}

/// The keys of one chunk's records.
pub struct Keys {
    pub chunk: u32,
    /// 16 bytes for each.
    pub digests: Vec<u8>,
    /// Laid out as [`Cells`]. Empty without `newer`.
    pub ranks: Vec<u8>,
}

/// Enters a chunk in the ledger, or else locks it there. Another consumer that has the chunk waits for this one.
pub async fn claim_staging(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
    file: Option<u32>,
) -> sqlx::Result<Claim> {
    let query = sqlx::query(
        "insert into longshore.chunks (import_id, number, file) values ($1, $2, $3)
         on conflict (import_id, number) do update set number = $2 where false",
    );
    let query = query.bind(id).bind(number as i32).bind(file.map(|file| file as i32));
    if query.execute(&mut *connection).await?.rows_affected() == 1 {
        return Ok(Claim::Stage);
    }
    let query = sqlx::query_scalar(concat!(
        "select not committed and not exists (select from ",
        batches!(),
        " s where import_id = $1 and number = $2) from longshore.chunks where import_id = $1 and number = $2"
    ));
    let is_lost = query.bind(id).bind(number as i32).fetch_one(connection).await?;
    Ok(if is_lost { Claim::Restage } else { Claim::Nothing })
}

pub async fn stage(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
    place: Place,
    key_digests: &[u8],
    ranks: Option<&Cells>,
    batch: &[u8],
) -> sqlx::Result<()> {
    let query = sqlx::query(match place {
        Place::Cache => "insert into longshore.staging_cache values ($1, $2, $3, $4, $5, $6)",
        Place::Logged => "insert into longshore.staging values ($1, $2, $3, $4, $5, $6)",
    });
    let digests = || key_digests.as_chunks::<16>().0.iter().filter(|digest| **digest != [0; 16]);
    let ends = digests().next().zip(digests().next_back()).filter(|_| digests().is_sorted_by(|a, b| a < b));
    let span = ends.map(|(first, last)| [*first, *last].concat());
    query
        .bind(id)
        .bind(number as i32)
        .bind(key_digests)
        .bind(span)
        .bind(batch)
        .bind(ranks.map(Cells::as_bytes))
        .execute(connection)
        .await
        .map(drop)
}

pub async fn survey(
    connection: &mut PgConnection,
    id: ImportId,
    numbers: Range<u32>,
) -> sqlx::Result<Survey> {
    let query = sqlx::query_as(concat!(
        "select count(*),
                coalesce(bool_and(span is not null and coalesce(substr(span, 1, 16) > substr(before, 17), true)), true),
                sum(rank_bytes), exists (select from longshore.occurrences where import_id = $1)
         from (select rising_span as span, lag(rising_span) over (order by number) as before,
                      octet_length(ranks) as rank_bytes
               from ",
        batches!(),
        " s where import_id = $1 and number >= $2 and number < $3) spans"
    ));
    let (chunks, keys_rise, rank_bytes, has_occurrences): (i64, _, Option<i64>, _) =
        query.bind(id).bind(numbers.start as i32).bind(numbers.end as i32).fetch_one(connection).await?;
    Ok(Survey {
        chunks: chunks as u32,
        keys_rise,
        rank_bytes: rank_bytes.map(i64::unsigned_abs),
        has_occurrences,
    })
}

/// The chunks from this number on that need no staging: they have their batch, or have been committed.
pub async fn staged_from(connection: &mut PgConnection, id: ImportId, first: u32) -> sqlx::Result<Vec<u32>> {
    let query = sqlx::query_scalar(concat!(
        "select number from longshore.chunks where import_id = $1 and number >= $2 and committed
         union select number from ",
        batches!(),
        " s where import_id = $1 and number >= $2"
    ));
    Ok(unsigned(query.bind(id).bind(first as i32).fetch_all(connection).await?))
}

pub async fn keys(
    connection: &mut PgConnection,
    id: ImportId,
    numbers: Range<u32>,
) -> sqlx::Result<Vec<Keys>> {
    let query = sqlx::query_as(concat!(
        "select number, key_digests, coalesce(ranks, '') from ",
        batches!(),
        " s where import_id = $1 and number >= $2 and number < $3"
    ));
    let rows =
        query.bind(id).bind(numbers.start as i32).bind(numbers.end as i32).fetch_all(connection).await?;
    let keys = |(chunk, digests, ranks): (i32, _, _)| Keys { chunk: chunk.unsigned_abs(), digests, ranks };
    Ok(rows.into_iter().map(keys).collect())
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

/// Marks chunks committed, in the transaction that commits them. False if another has.
///
/// While that other is still open, this waits for it, so a repeated message outlives a worker that dies.
pub async fn claim_commit(
    connection: &mut PgConnection,
    id: ImportId,
    numbers: Range<u32>,
) -> sqlx::Result<bool> {
    let query = sqlx::query(
        "update longshore.chunks set committed = true where import_id = $1 and number >= $2 and number < $3 and not committed",
    );
    Ok(query
        .bind(id)
        .bind(numbers.start as i32)
        .bind(numbers.end as i32)
        .execute(connection)
        .await?
        .rows_affected()
        > 0)
}

/// None if its batch has been lost.
pub async fn load(connection: &mut PgConnection, id: ImportId, number: u32) -> sqlx::Result<Option<Staged>> {
    let query = sqlx::query_as(concat!(
        "select c.file, s.batch, c.superseded from longshore.chunks c join ",
        batches!(),
        " s using (import_id, number) where import_id = $1 and number = $2"
    ));
    let row = query.bind(id).bind(number as i32).fetch_optional(connection).await?;
    Ok(row.map(|(file, batch, superseded)| Staged {
        file: Option::map(file, i32::unsigned_abs),
        batch,
        superseded,
    }))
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
