//! The prescan: one read of the table for many chunks, made by the first consumer that comes to any of them.

use std::ops::Range;
use std::time::Instant;

use ledger::prescans;
use model::batch::Standing;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::write::{Writer, prescan};

use crate::error::Error;

/// What a chunk's prescan has shown. None if that has yet to be made.
pub async fn standings(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    number: u32,
) -> sqlx::Result<Option<Vec<Standing>>> {
    match prescan::serves(writer) {
        true => prescans::standings(connection, writer.import, number).await,
        false => Ok(Some(Vec::new())),
    }
}

/// Makes that of the first of a run's chunks that have none. Only one consumer may, at a time.
pub async fn make(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    chunks: Range<u32>,
) -> Result<Tally, Error> {
    let (mut tally, started) = (Tally::default(), Instant::now());
    let waiting = prescans::waiting(connection, writer.import, chunks, prescan::MOST_RECORDS).await?;
    let (numbers, digests): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
    let standings = prescan::run(connection, writer, &digests).await?;
    prescans::note(connection, writer.import, numbers.into_iter().zip(standings).collect()).await?;
    tally.spend("prescan", started.elapsed());
    Ok(tally)
}
