//! Each chunk's digests for a prescan, and what that has shown of its records.

use std::ops::Range;

use model::ImportId;
use model::batch::Standing;
use model::prescan::Digests;
use sqlx::PgConnection;

pub async fn add(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
    digests: &Digests,
) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.prescans values ($1, $2, $3, $4) on conflict do nothing");
    let columns: Vec<_> = digests.columns.iter().map(|&column| column as i32).collect();
    query.bind(id).bind(number as i32).bind(columns).bind(&digests.bytes).execute(connection).await.map(drop)
}

/// None if the chunk waits for its prescan. Empty if it has none, or one from before a hold, which may have lasted days.
pub async fn standings(
    connection: &mut PgConnection,
    id: ImportId,
    number: u32,
) -> sqlx::Result<Option<Vec<Standing>>> {
    let query = sqlx::query_scalar(
        "select case when p.scanned_at < i.held_at then '' else p.standings end
         from longshore.prescans p, longshore.imports i where p.import_id = $1 and p.number = $2 and i.id = $1",
    );
    let row: Option<Option<Vec<u8>>> = query.bind(id).bind(number as i32).fetch_optional(connection).await?;
    let standing = |byte| Standing::from_repr(byte).unwrap_or_default();
    Ok(row.unwrap_or(Some(Vec::new())).map(|bytes| bytes.into_iter().map(standing).collect()))
}

/// The first of these chunks that wait for a prescan, up to the one with which they have `most` records.
pub async fn waiting(
    connection: &mut PgConnection,
    id: ImportId,
    numbers: Range<u32>,
    most: usize,
) -> sqlx::Result<Vec<(u32, Digests)>> {
    let query = sqlx::query_as(
        "select number, columns, digests
         from (select *, sum(octet_length(digests)) over (order by number) - octet_length(digests) as before
               from longshore.prescans p
               where import_id = $1 and number >= $3 and number < $4 and standings is null
                 and not (select committed from longshore.chunks where import_id = $1 and number = p.number)) p
         where before < $2 order by number",
    );
    let rows: Vec<(i32, Vec<i32>, _)> = query
        .bind(id)
        .bind((most * Digests::WIDTH) as i64)
        .bind(numbers.start as i32)
        .bind(numbers.end as i32)
        .fetch_all(connection)
        .await?;
    let chunk = |(number, columns, bytes): (i32, Vec<i32>, _)| {
        let columns = columns.into_iter().map(|column| column as usize).collect();
        (number.unsigned_abs(), Digests { columns, bytes })
    };
    Ok(rows.into_iter().map(chunk).collect())
}

/// They date from the start of the transaction.
pub async fn note(
    connection: &mut PgConnection,
    id: ImportId,
    chunks: Vec<(u32, Vec<Standing>)>,
) -> sqlx::Result<()> {
    let stored = |(number, standings): (u32, Vec<Standing>)| {
        (number as i32, Vec::from_iter(standings.into_iter().map(|standing| standing as u8)))
    };
    let (numbers, standings): (Vec<_>, Vec<_>) = chunks.into_iter().map(stored).unzip();
    let query = sqlx::query(
        "update longshore.prescans p set standings = n.standings, scanned_at = now()
         from unnest($2::integer[], $3::bytea[]) n (number, standings) where import_id = $1 and p.number = n.number",
    );
    query.bind(id).bind(numbers).bind(standings).execute(connection).await.map(drop)
}
