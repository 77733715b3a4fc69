//! Carrying out decisions on a locked import, as far as one transaction can take it.

use ledger::{Entry, Ledger, Owner, gate, imports, owners, transitions};
use model::ImportId;
use model::import::{WaitReason, Waiting};
use model::message::Item;
use sqlx::PgConnection;

use super::decide::{self, Action};
use super::rescue;

pub enum Next {
    Nothing,
    /// Look at this import again shortly: no message will say when its workers, or another process, have let go.
    Soon,
    /// The import that was waiting for this one.
    Wake(ImportId),
}

/// A locked import, and what is left to do once the transaction has committed.
pub struct Pass {
    pub entry: Entry,
    /// It had not ended before this pass.
    pub was_open: bool,
    /// That can take a while, so it is done without the lock.
    pub needs_duplicates: bool,
    pub items: Vec<Item>,
    /// The items may have been sent before.
    pub again: bool,
    pub next: Next,
}

impl Pass {
    pub fn new(entry: Entry) -> Self {
        let was_open = !entry.status.has_ended();
        Self {
            entry,
            was_open,
            needs_duplicates: false,
            items: Vec::new(),
            again: false,
            next: Next::Nothing,
        }
    }

    /// Takes a transition's answer. False if the import did not move.
    pub fn apply(&mut self, moved: Option<Entry>) -> bool {
        let Some(entry) = moved else { return false };
        if entry.status != self.entry.status {
            tracing::info!(status = %entry.status, "moved");
        }
        self.entry = entry;
        true
    }

    pub async fn run(&mut self, ledger: &Ledger, db: &mut PgConnection) -> sqlx::Result<()> {
        let (id, mut window) = (self.entry.id, None);
        // A damaged row is failed first, as adding to it could overwrite the damage.
        if self.was_open && (self.entry.has_committed || self.entry.damage().is_none()) {
            self.apply(transitions::add_tallies(db, &self.entry).await?);
        }
        loop {
            let moved = match decide::next(&self.entry, window) {
                Action::Wait => None,
                Action::Fail(error) => transitions::request_stop(db, id, Some(&error)).await?,
                Action::FindDuplicates => {
                    self.needs_duplicates = true;
                    None
                }
                Action::BeginCommitting { advances_sequences } => {
                    self.take_turn(db, advances_sequences).await?
                }
                Action::MeasureWindow => {
                    window = Some(ledger.fleet(db).await?.window());
                    continue;
                }
                Action::Dispatch(items) => {
                    let dispatched = self.entry.dispatched + items.len() as u32;
                    self.items.extend(items);
                    transitions::dispatch(db, id, dispatched).await?
                }
                Action::BeginFinishing => self.finish(db).await?,
                Action::Complete => transitions::complete(db, id).await?,
                Action::Stop => self.stop(db).await?,
                Action::WakeSuccessor => {
                    self.next =
                        imports::head_of_lane(db, &self.entry).await?.map_or(Next::Nothing, Next::Wake);
                    None
                }
            };
            if !self.apply(moved) {
                return Ok(());
            }
        }
    }

    async fn take_turn(
        &mut self,
        db: &mut PgConnection,
        advances_sequences: bool,
    ) -> sqlx::Result<Option<Entry>> {
        if owners::ahead_of(db, &self.entry).await?.is_some() {
            // The other may be another process's, whose signals do not reach a command.
            if self.entry.owner != Owner::Servers {
                self.next = Next::Soon;
            }
            let message = "An earlier import into the same table, with the same params, has not ended yet.";
            rescue::note(db, &mut self.entry, Some(Waiting::new(WaitReason::EarlierImport, message))).await?;
            return Ok(None);
        }
        if advances_sequences {
            let (plan, _) = imports::plan(db, self.entry.id).await?;
            tables::sequences::advance(db, &plan, &self.entry.tally).await?;
        }
        transitions::begin_committing(db, self.entry.id).await
    }

    async fn finish(&mut self, db: &mut PgConnection) -> sqlx::Result<Option<Entry>> {
        self.apply(transitions::begin_finishing(db, self.entry.id).await?);
        if imports::plan(db, self.entry.id).await?.0.finalize.is_none() {
            return transitions::complete(db, self.entry.id).await;
        }
        self.items.push(Item::Finalize);
        Ok(None)
    }

    /// Only once no worker is inside the gate, so that the counts are exact and final.
    async fn stop(&mut self, db: &mut PgConnection) -> sqlx::Result<Option<Entry>> {
        let id = self.entry.id;
        if gate::try_close(db, id).await? {
            self.apply(transitions::add_tallies(db, &self.entry).await?);
            return transitions::stop(db, id).await;
        }
        gate::interrupt(db, id).await?;
        gate::evict_frozen(db, id).await?;
        self.next = Next::Soon;
        Ok(None)
    }
}
