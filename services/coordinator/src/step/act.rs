//! Moving a locked import through its states, as far as one transaction can take it.

use ledger::{Entry, Ledger, gate, imports, transitions};
use model::Status;
use model::import::{WaitReason, Waiting};
use model::message::Item;
use sqlx::PgConnection;

use super::Next;
use crate::rescue;

pub struct Pass {
    pub entry: Entry,
    /// It had not ended before this pass.
    pub was_open: bool,
    /// To send once the transaction has committed.
    pub items: Vec<Item>,
    /// The items may have been sent before.
    pub again: bool,
    pub next: Next,
}

impl Pass {
    pub fn apply(&mut self, moved: Option<Entry>) {
        if let Some(entry) = moved {
            if entry.status != self.entry.status {
                tracing::info!(status = %entry.status, "moved");
            }
            self.entry = entry;
        }
    }

    fn is_staging(&self) -> bool {
        // A removal has nothing to cut, so no ingest moves it on.
        self.entry.stop.is_none() && self.entry.status <= Status::Staging
    }

    pub fn needs_duplicates_settled(&self) -> bool {
        self.is_staging() && self.entry.is_staged() && !self.entry.duplicates_settled
    }

    pub async fn advance(&mut self, ledger: &Ledger, connection: &mut PgConnection) -> sqlx::Result<()> {
        let id = self.entry.id;
        if !self.entry.status.has_ended() {
            if let Some(error) = self.entry.damage() {
                self.apply(transitions::request_stop(connection, id, Some(&error)).await?);
            }
            self.apply(transitions::add_tallies(connection, &self.entry).await?);
            let Entry { options, tally, total, .. } = &self.entry;
            let misread = tally.decimals.disproof().filter(|_| self.is_staging() && self.entry.is_staged());
            if let Some(error) = misread.or_else(|| options.too_many_rejects(tally.counts.rejected, *total)) {
                self.apply(transitions::request_stop(connection, id, Some(&error)).await?);
            }
        }
        if self.is_staging() && self.entry.duplicates_settled {
            self.take_turn(connection).await?;
        }
        if self.entry.is_in(Status::Committing) {
            self.dispatch(ledger, connection).await?;
        }
        if self.entry.status == Status::Finishing && self.entry.sealed {
            self.apply(transitions::complete(connection, id).await?);
        }
        if self.entry.stop.is_some() && !self.entry.status.has_ended() {
            self.stop(connection).await?;
        }
        if let Some(lane) = self.entry.lane.as_ref().filter(|_| self.entry.status.has_ended()) {
            self.next = imports::head_of_lane(connection, lane).await?.map_or(Next::Nothing, Next::Wake);
        }
        Ok(())
    }

    /// Begins committing, unless an earlier import of the same lane has yet to end.
    async fn take_turn(&mut self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let entry = &self.entry;
        if imports::ahead_of(connection, entry).await?.is_some() {
            if entry.owner.is_some() {
                self.next = Next::Soon;
            }
            let message = "An earlier import into the same table, with the same params, has not ended yet.";
            return rescue::note(
                connection,
                &mut self.entry,
                Some(Waiting::new(WaitReason::EarlierImport, message)),
            )
            .await;
        }
        if !entry.options.is_dry_run() && !entry.tally.highest_ids.is_empty() {
            let (plan, _) = imports::plan(connection, entry.id).await?;
            tables::sequences::advance(connection, &plan, &entry.tally).await?;
        }
        self.apply(transitions::begin_committing(connection, entry.id).await?);
        Ok(())
    }

    /// Keeps the import's window of chunks in flight, and moves it on when all have been committed.
    async fn dispatch(&mut self, ledger: &Ledger, connection: &mut PgConnection) -> sqlx::Result<()> {
        let Entry { id, whole, dispatched, .. } = self.entry;
        let (chunks, committed) = (self.entry.chunks.unwrap_or_default(), self.entry.tally.chunks_committed);
        if !whole && committed == chunks {
            self.apply(transitions::begin_finishing(connection, id).await?);
            match imports::plan(connection, id).await?.0.finalize {
                Some(_) => self.items.push(Item::Finalize),
                None => self.apply(transitions::complete(connection, id).await?),
            }
            return Ok(());
        }
        let wanted = match self.entry.options.concurrency {
            _ if whole => 1,
            _ if dispatched == chunks || chunks == 1 => chunks,
            Some(window) => chunks.min(committed + window),
            None => chunks.min(committed + ledger.fleet(connection).await?.window()),
        };
        if wanted > dispatched {
            self.apply(transitions::dispatch(connection, id, wanted).await?);
            self.items.extend(
                (dispatched..wanted).map(|number| if whole { Item::Whole } else { Item::Chunk(number) }),
            );
        }
        Ok(())
    }

    /// Ends the import once no worker is inside its gate, so that its counts are exact and final.
    async fn stop(&mut self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let id = self.entry.id;
        if gate::try_close(connection, id).await? {
            self.apply(transitions::add_tallies(connection, &self.entry).await?);
            self.apply(transitions::stop(connection, id).await?);
        } else {
            gate::interrupt(connection, id).await?;
            gate::evict_frozen(connection, id).await?;
            self.next = Next::Soon;
        }
        Ok(())
    }
}
