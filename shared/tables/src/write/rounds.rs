//! Trying a batch's records again for as long as that places some, as one may need the row of another.

use std::time::Instant;

use model::AnyCode;
use model::batch::Batch;
use model::reject::Code;
use sqlx::PgConnection;

use super::children::{Fault, fault_in};
use super::foresight::{Foresight, Patience};
use super::isolate::{self, Written};
use super::meanings;
use super::writer::Writer;
use crate::Error;
use crate::lookup::{Lookups, Trouble, Use};

pub struct Rounds<'a> {
    writer: Writer<'a>,
    batch: &'a Batch,
    /// The records that have no outcome yet.
    waiting: Vec<usize>,
    foresight: Foresight<'a>,
    written: Written,
}

impl<'a> Rounds<'a> {
    pub fn new(writer: Writer<'a>, batch: &'a Batch, waiting: Vec<usize>) -> Self {
        Self { writer, batch, waiting, foresight: Foresight::new(writer, batch), written: Written::default() }
    }

    pub fn into_written(mut self) -> Written {
        self.written.rejects.extend(self.written.clashes.drain(..).map(|(_, reject)| reject));
        self.written
    }

    pub async fn while_any_lands(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        while !self.waiting.is_empty() && self.round(connection, Patience::Waiting).await? {}
        Ok(())
    }

    /// With no record to come, a name that none of those waiting has is missing, and its lookup's `missing` applies.
    pub async fn settle(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        while !self.waiting.is_empty() {
            let rehearsed = match self.foresight.can_overlook_names() {
                true => self.rehearse(connection).await?,
                false => Lookups::default(),
            };
            if !self.round(connection, Patience::Settling(&rehearsed)).await? && !self.concede() {
                break;
            }
            self.while_any_lands(connection).await?;
        }
        Ok(())
    }

    /// What the names would mean if the records were written, with NULL for those that are unknown.
    async fn rehearse(&mut self, connection: &mut PgConnection) -> Result<Lookups, Error> {
        let (records, written) = (self.waiting.clone(), std::mem::take(&mut self.written));
        sqlx::raw_sql("SAVEPOINT rehearsal").execute(&mut *connection).await?;
        self.round(connection, Patience::Rehearsing).await?;
        let lookups = meanings::of_records(connection, self.writer, self.batch, &records).await?;
        sqlx::raw_sql("ROLLBACK TO rehearsal; RELEASE rehearsal").execute(connection).await?;
        (self.waiting, self.written) = (records, written);
        Ok(lookups)
    }

    /// After a round that placed none, gives up on what holds other records back. False if nothing does.
    fn concede(&mut self) -> bool {
        let Written { orphans, clashes, rejects, unconfirmed, .. } = &mut self.written;
        let before = rejects.len();
        let refused = orphans.extract_if(.., |(_, reject)| reject.code != AnyCode::Known(Code::UnknownName));
        rejects.extend(refused.chain(clashes.drain(..)).map(|(_, reject)| reject));
        let has_conceded = rejects.len() > before || self.foresight.disprove(unconfirmed);
        self.note_waiting();
        has_conceded
    }

    /// Whether any record got its outcome.
    async fn round(&mut self, connection: &mut PgConnection, patience: Patience<'_>) -> Result<bool, Error> {
        let (writer, batch, started) = (self.writer, self.batch, Instant::now());
        let mut records = std::mem::take(&mut self.waiting);
        let tried = records.len();
        self.written.orphans.clear();
        self.written.clashes.clear();
        self.written.unconfirmed.clear();
        let mut lookups = meanings::of_records(connection, writer, batch, &records).await?;
        let foreseen = self.foresight.foresee(connection, &records, &mut lookups, patience).await?;
        if writer.plan.nodes.len() > 1 || !writer.plan.lookups.is_empty() {
            self.hold_back(&mut records, &lookups, patience);
        }
        if !lookups.needs.is_empty() {
            self.foresight.give_ids(connection, foreseen, &records, &mut lookups).await?;
            records = lookups.needs.in_order(&records);
        }
        if !writer.plan.lookups.is_empty() {
            self.written.tally.spend("lookup", started.elapsed());
        }
        isolate::write(connection, writer, batch, &lookups, records, &mut self.written).await?;
        self.note_waiting();
        Ok(self.waiting.len() < tried)
    }

    /// Takes out the records with a fault, and those that need them.
    fn hold_back(&mut self, records: &mut Vec<usize>, lookups: &Lookups, patience: Patience<'_>) {
        let (plan, batch, written) = (self.writer.plan, self.batch, &mut self.written);
        let (mut rejected, mut gone) = (Vec::new(), Vec::new());
        records.retain(|&record| {
            match fault_in(plan, batch, lookups, record) {
                Some(Fault::Lasting(reject)) => {
                    rejected.push(record);
                    written.rejects.push(reject);
                }
                Some(Fault::ForNow(reject)) => {
                    written.orphans.push((record, reject));
                }
                None => return true,
            }
            gone.push(record);
            false
        });
        let unknown = |at: &Use| at.reject(plan, batch, Trouble::Unknown);
        if matches!(patience, Patience::Settling(_)) {
            // All of a chain at once, where each round would reject only its next link.
            let stranded = lookups.needs.take_stranded(&rejected, records, |at| at.needs_a_row(plan));
            gone.extend(stranded.iter().map(|at| at.record));
            written.rejects.extend(stranded.iter().map(unknown));
        }
        let stranded = lookups.needs.take_stranded(&gone, records, |_| true);
        written.orphans.extend(stranded.iter().map(|at| (at.record, unknown(at))));
    }

    fn note_waiting(&mut self) {
        self.waiting =
            self.written.orphans.iter().chain(&self.written.clashes).map(|(record, _)| *record).collect();
        self.waiting.sort_unstable();
    }
}
