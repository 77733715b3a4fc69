//! Carrying out decisions on a locked import, as far as one transaction can take it.

use std::time::Duration;

use ledger::{Entry, Ledger, Owner, files, fleet, gate, holds, imports, lanes, owners, transitions};
use model::import::{WaitReason, Waiting};
use model::message::Item;
use model::{ImportId, Status};
use sqlx::PgConnection;

use super::decide::{self, Action};
use super::{pace, rescue, schedule};

/// No message says when a brake is let go.
const LOOK_AT_BRAKES: Duration = Duration::from_millis(500);
/// An import has one timer at a time, so a longer one could put off its stop.
const LONGEST_REST: Duration = Duration::from_secs(1);

pub enum Next {
    Nothing,
    /// Look at this import again, as it waits for something that no message will tell of.
    After(Duration),
    /// The imports that were waiting for this one.
    Wake(Vec<ImportId>),
}

impl Next {
    /// For when its workers, or another process, have yet to let go.
    pub const SOON: Self = Self::After(Duration::from_millis(100));
}

/// A locked import, and what is left to do once the transaction has committed.
pub struct Pass {
    pub entry: Entry,
    /// It had not ended before this pass.
    pub was_open: bool,
    was_committing_freely: bool,
    /// That can take a while, so it is done without the lock.
    pub needs_duplicates: bool,
    pub items: Vec<Item>,
    /// The items may have been sent before.
    pub again: bool,
    pub next: Next,
}

fn is_committing_freely(entry: &Entry) -> bool {
    entry.is_in(Status::Committing) && !entry.is_on_hold() && entry.waiting.is_none()
}

impl Pass {
    pub fn new(entry: Entry) -> Self {
        let was_open = !entry.status.has_ended();
        Self {
            was_committing_freely: is_committing_freely(&entry),
            entry,
            was_open,
            needs_duplicates: false,
            items: Vec::new(),
            again: false,
            next: Next::Nothing,
        }
    }

    /// Nothing but its counts has changed, and it has sent work whose end will bring another pass.
    pub fn is_routine(&self) -> bool {
        self.was_committing_freely && is_committing_freely(&self.entry) && !self.items.is_empty()
    }

    /// Takes a transition's answer. False if the import did not move.
    pub fn apply(&mut self, moved: Option<Entry>) -> bool {
        let Some(mut entry) = moved else { return false };
        if entry.files.is_empty() {
            entry.files = self.entry.files.clone();
        }
        if entry.status != self.entry.status {
            tracing::info!(status = %entry.status, "moved");
        }
        self.entry = entry;
        true
    }

    pub async fn run(
        &mut self,
        ledger: &Ledger,
        db: &mut PgConnection,
        brake: Option<&Waiting>,
    ) -> sqlx::Result<()> {
        let (id, mut window) = (self.entry.id, None);
        // A damaged row is failed first, as adding to it could overwrite the damage.
        if self.was_open && (self.entry.has_committed || self.entry.damage().is_none()) {
            self.apply(transitions::add_tallies(db, &self.entry).await?);
        }
        files::attach(db, &mut self.entry).await?;
        self.follow_brake(db, brake).await?;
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
                Action::Dispatch(items) => self.dispatch(db, items).await?,
                Action::Redispatch(items) => {
                    self.items.extend(items);
                    holds::redispatch(db, id).await?
                }
                Action::BeginFinishing => self.finish(db).await?,
                Action::Complete => transitions::complete(db, id).await?,
                Action::Stop => self.stop(db).await?,
                Action::WakeSuccessor => {
                    self.next = Next::Wake(lanes::heads(db, &self.entry).await?);
                    None
                }
            };
            if !self.apply(moved) {
                return Ok(());
            }
        }
    }

    /// Holds the import while a brake is on, and releases it afterwards. A pause outranks both.
    async fn follow_brake(&mut self, db: &mut PgConnection, brake: Option<&Waiting>) -> sqlx::Result<()> {
        let brake = brake.filter(|_| decide::has_work_to_start(&self.entry));
        if self.entry.is_paused() || !self.was_open {
            return Ok(());
        }
        let moved = match brake {
            _ if self.entry.hold.as_ref() == brake => None,
            Some(brake) => holds::hold(db, &self.entry, brake).await?,
            None => holds::release(db, self.entry.id).await?,
        };
        self.apply(moved);
        if self.entry.hold.is_some() {
            self.next = Next::After(LOOK_AT_BRAKES);
        }
        Ok(())
    }

    /// As many of the items as `max_rate` allows.
    async fn dispatch(&mut self, db: &mut PgConnection, mut items: Vec<Item>) -> sqlx::Result<Option<Entry>> {
        let mut paced_until = None;
        if let Some(each) = pace::time_per_chunk(&self.entry) {
            let (entry, now) = (&self.entry, fleet::clock(db).await?);
            let allowed =
                pace::allow(items.len(), each, entry.paced_until.or(entry.committing_at).unwrap_or(now), now);
            if allowed.chunks == 0 {
                self.next = Next::After(allowed.wait.min(LONGEST_REST));
                let rate = entry.options.max_rate.unwrap_or_default();
                let message = format!("It commits at most {rate} records a second, as its max_rate says.");
                rescue::note(db, &mut self.entry, Some(Waiting::new(WaitReason::MaxRate, message))).await?;
                return Ok(None);
            }
            items.truncate(allowed.chunks);
            paced_until = Some(allowed.paced_until);
        }
        let dispatched = match items.last() {
            Some(&Item::Chunk(last)) => schedule::sent_with(&self.entry.files, last),
            _ => 1,
        };
        self.items.extend(items);
        transitions::dispatch(db, self.entry.id, dispatched, paced_until).await
    }

    async fn take_turn(
        &mut self,
        db: &mut PgConnection,
        advances_sequences: bool,
    ) -> sqlx::Result<Option<Entry>> {
        if owners::ahead_of(db, &self.entry).await?.is_some() {
            // The other may be another process's, whose signals do not reach a command.
            if self.entry.owner != Owner::Servers {
                self.next = Next::SOON;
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
        if imports::plan(db, self.entry.id).await?.0.finalizers().is_empty() {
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
        self.next = Next::SOON;
        Ok(None)
    }
}
