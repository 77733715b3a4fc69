//! An `occurrence` column: noting a chunk's keys at staging, and filling in the numbers that a coordinator gave them.

use ledger::occurrences::{self, Counted};
use model::ImportId;
use model::batch::Batch;
use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::names::shown;
use model::plan::Plan;
use model::reject::{Code, Reject};
use records::Parsed;
use sqlx::PgConnection;

pub async fn note(
    connection: &mut PgConnection,
    import: ImportId,
    chunk: u32,
    plan: &Plan,
    Parsed { batch, places, .. }: &Parsed,
    digests: &[u8],
) -> sqlx::Result<()> {
    if plan.occurrence().is_none() {
        return Ok(());
    }
    let spellings = tables::staging::spellings(connection, plan, batch).await?;
    let counted = |(row, digest): (usize, &[u8; 16])| {
        let (original, index) = if places.is_empty() {
            (None, batch.records[row].index)
        } else {
            places.get(row)?.map(|place| (Some(place.import), place.index))?
        };
        let spelling = spellings.as_ref().map(|spellings| spellings.as_chunks().0[row]);
        (*digest != [0; 16]).then_some(Counted { original, index, digest: *digest, spelling })
    };
    let records: Vec<_> = digests.as_chunks().0.iter().enumerate().map(counted).collect();
    occurrences::note(connection, import, chunk, &records).await
}

/// Gives the rejects of records whose numbers are too large.
pub async fn fill(
    connection: &mut PgConnection,
    import: ImportId,
    chunk: u32,
    plan: &Plan,
    batch: &mut Batch,
) -> sqlx::Result<Vec<Reject>> {
    let Some(column) = plan.occurrence() else { return Ok(Vec::new()) };
    let (name, value_type) = (plan.root().slot_name(column), plan.staged_type(0, column));
    let (most, width) = match value_type.kind {
        Kind::Int2 => (i16::MAX.into(), 2),
        Kind::Int4 => (i32::MAX.into(), 4),
        _ => (i64::MAX, 8),
    };
    let numbers = occurrences::numbers(connection, import, chunk).await?;
    let (mut cells, mut rejects) = (Cells::default(), Vec::new());
    for (row, (record, number)) in batch.records.iter_mut().zip(numbers).enumerate() {
        let Some(number) = number else { continue };
        if number > most && record.reject() {
            let message = format!(
                "This is record {number} with its key, and column {} is {}, which ends at {most}. Give it a wider type.",
                shown(name),
                value_type.sql
            );
            rejects.push(Reject::new(record, Code::InvalidValue, Some(name.to_owned()), message));
        }
        // A mirror needs a key even for a reject, and the highest is one that the file has anyway.
        cells.put(row, Cell::Value(&number.min(most).to_be_bytes()[8 - width..]));
    }
    batch.nodes[0].columns[column] = cells;
    Ok(rejects)
}
