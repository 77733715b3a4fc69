//! Writing the runs of a set whose tables refer to each other.
//!
//! A record that refers to a later table is known to be sound only once that has been written too. If any is not, all
//! are rolled back and written again without it, so that no record lands in part.

use std::ops::Range;

use ledger::runs::Run;
use model::reject::{Code, Reject};
use model::tally::{Counts, Tally};
use sqlx::PgConnection;
use tables::deferral::{Dangling, Deferral};
use tables::write::withheld::{self, Second};
use tables::write::{Change, Rest, Writer};

use super::chunks::Chunks;
use super::fates::Fates;
use super::writing::Writing;
use crate::error::Error;
use crate::{job, parents};

pub async fn write(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    runs: &[Run],
) -> Result<(), Error> {
    let deferral = Deferral::begin(connection, &Vec::from_iter(runs.iter().map(|run| &run.plan))).await?;
    let mut fates = Fates::default();
    loop {
        let before = writing.checkpoint(connection).await?;
        let round = Round { writing, deferral: deferral.as_ref(), fates: &mut fates, refused: Vec::new() };
        match round.run(connection, runs).await {
            Ok(refused) if !refused.is_empty() => fates.begin_round(refused),
            outcome => return writing.release(before).and(outcome.map(drop)),
        }
        writing.roll_back(connection, before).await?;
    }
}

struct Round<'a, 'w> {
    writing: &'a mut Writing<'w>,
    deferral: Option<&'a Deferral>,
    fates: &'a mut Fates,
    refused: Vec<Reject>,
}

impl<'a> Round<'a, '_> {
    /// Gives the records that have been written, and should not have been.
    async fn run(mut self, connection: &mut PgConnection, runs: &'a [Run]) -> Result<Vec<Reject>, Error> {
        for run in runs {
            let (plan, numbers) = (&withheld::first_plan(&run.plan), run.chunks.clone());
            let writer = Writer { plan, ..self.writer(run) };
            Chunks { writing: self.writing, writer, numbers, fates: Some(self.fates) }
                .write(connection)
                .await?;
        }
        for run in runs.iter().filter(|run| !withheld::columns(&run.plan).is_empty()).collect::<Vec<_>>() {
            self.write_withheld(connection, run).await?;
        }
        if let Some(deferral) = self.deferral
            && let Err(refusal) = deferral.end(connection).await?
        {
            for run in runs {
                self.refuse_dangling(connection, self.writer(run), run.chunks.clone()).await?;
            }
            if self.refused.is_empty() {
                return Err(refusal.into());
            }
        }
        Ok(self.refused)
    }

    fn writer(&self, run: &'a Run) -> Writer<'a> {
        Writer {
            deferral: self.deferral,
            ..job::writer(self.writing.entry.id, run, self.writing.is_last_try)
        }
    }

    async fn write_withheld(&mut self, connection: &mut PgConnection, run: &'a Run) -> Result<(), Error> {
        let (writer, steps) = (self.writer(run), Second::both(&run.plan, &run.options));
        for number in run.chunks.clone() {
            let staged = self.writing.load(connection, writer, number).await?.batch;
            for step in &steps {
                let is_taken = |&record: &usize| {
                    self.fates
                        .of(&staged.records[record])
                        .is_some_and(|first| step.takes(&staged, record, first))
                };
                let records: Vec<_> = (0..staged.records.len()).filter(is_taken).collect();
                if records.is_empty() {
                    continue;
                }
                let second = Writer { plan: &step.plan, options: &step.options, ..writer };
                let written = second.write(connection, &step.batch(&staged), records, Rest::None).await?;
                let mut rejects = written.rejects;
                rejects.extend(written.orphans.into_iter().map(|(_, reject)| reject));
                // The first step has counted the records.
                let mut tally =
                    Tally { counts: Counts::default(), files: Default::default(), ..written.tally };
                for (record, change) in written.outcomes {
                    let record = &staged.records[record];
                    match (self.fates.of(record), change) {
                        (_, Change::Skip) => {
                            let message = "Its row cannot be found by its key once it is written. See that no trigger changes the key.";
                            rejects.push(Reject::new(record, Code::Trigger, None, message));
                        }
                        (Some(Change::Keep), Change::Update) => self.count_as_updated(record.file),
                        (_, Change::Update) => {
                            tally.table(run.plan.root().table.name.to_string()).updated -= 1
                        }
                        _ => {}
                    }
                }
                self.writing.tally += tally;
                self.writing.keep(connection, written.pages).await?;
                parents::explain(connection, writer, &staged, &mut rejects).await?;
                self.refused.extend(rejects);
            }
            self.writing.report().await?;
        }
        Ok(())
    }

    fn count_as_updated(&mut self, file: Option<u32>) {
        let Tally { counts, files, .. } = &mut self.writing.tally;
        for counts in [Some(counts), file.and_then(|file| files.get_mut(&file)).map(|own| &mut own.counts)]
            .into_iter()
            .flatten()
        {
            (counts.unchanged, counts.updated) = (counts.unchanged - 1, counts.updated + 1);
        }
    }

    async fn refuse_dangling(
        &mut self,
        connection: &mut PgConnection,
        writer: Writer<'_>,
        chunks: Range<u32>,
    ) -> Result<(), Error> {
        let keys = Dangling::find(connection, writer.plan).await?;
        if keys.is_empty() {
            return Ok(());
        }
        for number in chunks {
            let batch = self.writing.load(connection, writer, number).await?.batch;
            let is_written = |&record: &usize| {
                matches!(self.fates.of(&batch.records[record]), Some(Change::Insert | Change::Update))
            };
            let reject = |record| keys.iter().find_map(|key| key.reject(&batch, record));
            let mut rejects: Vec<_> =
                (0..batch.records.len()).filter(is_written).filter_map(reject).collect();
            parents::explain(connection, writer, &batch, &mut rejects).await?;
            self.refused.extend(rejects);
        }
        Ok(())
    }
}
