//! Finding the bad records among the good, so that each is rejected alone.
//!
//! A refusal names its constraint, and one query can usually find every row that breaks it. Where it cannot, as
//! with a trigger, blocks are halved until one record is left, and grow again as they succeed. Where many are refused,
//! a trial on the server finds them all.

mod after_trial;
mod explain;
mod isolation;
mod plain;
mod trials;
mod violations;

use model::batch::{Batch, Standing};
use sqlx::PgConnection;

use self::isolation::Isolation;
pub use self::isolation::Written;
use self::trials::Trials;
use super::writer::Writer;
use crate::Error;
use crate::lookup::Lookups;
use crate::queue::Queue;

/// Gives each record an outcome, a reject or a place among the orphans.
pub async fn write(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    lookups: &Lookups,
    records: Vec<usize>,
    written: &mut Written,
) -> Result<(), Error> {
    let mut isolation = Isolation {
        writer,
        batch,
        lookups,
        written,
        queue: Queue::new(records),
        trials: Trials::new(writer.plan, lookups),
        careful: !writer.options.is_ordered(),
        trusts_prescan: batch.records.iter().any(|record| record.standing == Standing::New),
        unjournaled: None,
    };
    while let Some(block) = isolation.queue.next_block() {
        match isolation.trials.is_due(block.len()) {
            true => isolation.write_after_trial(connection, &block).await?,
            false => isolation.write_block(connection, &block).await?,
        }
    }
    Ok(())
}
