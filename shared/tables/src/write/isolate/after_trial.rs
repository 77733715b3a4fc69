//! Writing a block without the records that a trial has found refused.

use std::collections::BTreeMap;
use std::time::Instant;

use sqlx::PgConnection;

use super::explain::Breach;
use super::isolation::Isolation;
use crate::Error;
use crate::refusal::{BEGIN, DISCARD, of_record};
use crate::write::attempt::{self, Stop};
use crate::write::changes::ChangeSet;

impl Isolation<'_, '_> {
    /// A trial's refusals stand only if all its other records land, as one of those may have caused them.
    pub async fn write_after_trial(
        &mut self,
        connection: &mut PgConnection,
        block: &[usize],
    ) -> Result<(), Error> {
        let started = Instant::now();
        let mut set = ChangeSet::new(self.writer, self.batch, self.careful, None);
        sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
        let caught = match attempt::trial(connection, &mut set, self.lookups, block).await {
            Ok(caught) => caught,
            Err(stop) => return self.abandon_trial(connection, stop, block).await,
        };
        sqlx::raw_sql(DISCARD).execute(&mut *connection).await?;
        let Some(caught) = caught else {
            self.trials.close();
            return Ok(());
        };
        self.written.tally.spend("isolate", started.elapsed());
        // The root's rows are the block's records.
        let refused: BTreeMap<_, _> = caught
            .into_iter()
            .filter_map(|caught| Some((block[caught.row], self.trials.refusal(caught)?)))
            .collect();
        let rest: Vec<_> = block.iter().copied().filter(|record| !refused.contains_key(record)).collect();
        if !rest.is_empty()
            && let Some(failure) = self.attempt(connection, &rest).await?
        {
            return self.abandon_trial(connection, failure.stop, block).await;
        }
        for (&record, refusal) in &refused {
            let breach = Breach::new(&set, refusal);
            self.written.rejects.push(breach.reject(record, None, breach.detail()));
        }
        self.queue.landed(block.len());
        self.trials.count(refused.len(), rest.len());
        Ok(())
    }

    /// In a block that is small enough, a plain attempt will come to the same stop, and know what to do about it.
    async fn abandon_trial(
        &mut self,
        connection: &mut PgConnection,
        stop: Stop,
        block: &[usize],
    ) -> Result<(), Error> {
        match stop {
            Stop::Database(error) if of_record(&error, self.writer.is_last_try).is_none() => {
                return Err(error.into());
            }
            Stop::Raced if !self.careful => self.careful = true,
            _ => drop(self.queue.narrow(block)),
        }
        Ok(sqlx::raw_sql(DISCARD).execute(connection).await.map(drop)?)
    }
}
