//! One look at an import: add up what workers have done, move it as far as it can go, and send the next work.

use std::time::Instant;

use ledger::{Entry, Ledger, gate, imports, owners, transitions};
use lifecycle::{causes, failpoint};
use model::import::{WaitReason, Waiting};
use model::message::{Item, Signal, Work};
use model::options::Mode;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::{Error, Fault};
use telemetry::{follow, metrics, traces};
use tracing::{Instrument, Span};

use crate::events::Events;
use crate::rescue::{self, Suspicion};
use crate::{Coordinator, duplicates};

const ATTEMPTS: u32 = 3;

pub enum Next {
    Nothing,
    /// Look at this import again shortly: no message will say when its workers, or another process, have let go.
    Soon,
    /// The import that was waiting for this one.
    Wake(ImportId),
}

pub async fn step(
    coordinator: &Coordinator,
    events: &Events,
    import: ImportId,
    suspicion: Suspicion,
) -> Result<Next, Error> {
    let mut settled_in = None;
    let mut pass = loop {
        let mut transaction = coordinator.ledger.begin().await?;
        let Some(entry) = imports::lock(&mut transaction, import).await? else { return Ok(Next::Nothing) };
        if entry.owner != coordinator.ledger.owner() {
            // Nobody else is left to carry out a cancel.
            if entry.stop.is_some() {
                owners::end_if_abandoned(&mut transaction, &entry).await?;
            }
            transaction.commit().await?;
            return Ok(Next::Nothing);
        }
        traces::label(&Span::current(), entry.traceparent.as_deref());
        let was_open = !entry.status.has_ended();
        let mut pass = Pass { entry, items: Vec::new(), again: false, next: Next::Nothing };
        if let Some(took) = settled_in {
            pass.apply(transitions::settle_duplicates(&mut transaction, import, took).await?);
        }
        pass.advance(&coordinator.ledger, &mut transaction).await?;
        if pass.items.is_empty() && suspicion > Suspicion::None {
            pass.items = rescue::look(&mut transaction, &mut pass.entry, suspicion).await?;
            pass.again = !pass.items.is_empty();
        } else if suspicion == Suspicion::Lost {
            pass.items = rescue::outstanding(&mut transaction, &pass.entry).await?;
            pass.again = true;
        }
        failpoint("coordinator.before_commit");
        transaction.commit().await?;
        let traceparent = pass.entry.traceparent.as_deref();
        if was_open && pass.entry.status.has_ended() {
            telemetry::ended(&pass.entry.import(), traceparent);
        }
        if !pass.needs_duplicates_settled() {
            break pass;
        }
        // Outside the row's lock, as it can take a while.
        let started = Instant::now();
        duplicates::settle(&coordinator.ledger, &pass.entry)
            .instrument(follow!(traceparent, "settle", %import))
            .await?;
        failpoint("coordinator.after_duplicates");
        settled_in = Some(started.elapsed());
    };
    if pass.again && !rescue::confirm_loss(coordinator, import, suspicion).await? {
        pass.items.clear();
    }
    let mut dispatch = Span::none();
    if !pass.items.is_empty() {
        failpoint("coordinator.before_send");
        dispatch = follow!(pass.entry.traceparent.as_deref(), "dispatch", %import, again = pass.again);
    }
    if pass.entry.status.has_ended() {
        failpoint("coordinator.after_end");
    }
    let (broker, again) = (&coordinator.broker, pass.again);
    let sends = pass.items.iter().map(|&item| async move {
        let work = Work::Commit(import, item);
        if again { broker.resend(&work).await } else { broker.send(&work).await }
    });
    let (sent, _, ()) = tokio::join!(
        futures::future::try_join_all(sends).instrument(dispatch),
        coordinator.broker.signal(Signal::Changed(import)),
        events.tell(&coordinator.broker, &pass.entry),
    );
    if let Err(error) = sent {
        tracing::warn!(
            error = causes(&error),
            "could not send work; it is sent again when the broker returns"
        );
    }
    Ok(pass.next)
}

/// After a step has failed: what to do next, or `None` to try it again.
pub async fn recover(
    coordinator: &Coordinator,
    import: ImportId,
    error: &Error,
    attempts: &mut u32,
) -> Option<Next> {
    let fault = error.fault();
    *attempts += u32::from(matches!(fault, Fault::Attempt(_)));
    if *attempts < ATTEMPTS {
        fault.retry().into_iter().for_each(metrics::retry);
    }
    let notice = match fault {
        Fault::Outage => return None,
        Fault::Attempt(_) if *attempts < ATTEMPTS => return None,
        // Someone else has the import's row. Others should not wait behind it.
        Fault::Conflict => return Some(Next::Soon),
        Fault::Attempt(notice) | Fault::Import(notice) => notice,
    };
    let asked = async {
        let mut transaction = coordinator.ledger.begin().await?;
        let asked = transitions::request_stop(&mut transaction, import, Some(&notice)).await?;
        transaction.commit().await.map(|()| asked)
    };
    Some(if let Ok(Some(_)) = asked.await { Next::Soon } else { Next::Nothing })
}

struct Pass {
    entry: Entry,
    /// To send once the transaction has committed.
    items: Vec<Item>,
    /// The items may have been sent before.
    again: bool,
    next: Next,
}

impl Pass {
    fn apply(&mut self, moved: Option<Entry>) {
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

    fn needs_duplicates_settled(&self) -> bool {
        self.is_staging() && self.entry.is_staged() && !self.entry.duplicates_settled
    }

    async fn advance(&mut self, ledger: &Ledger, connection: &mut PgConnection) -> sqlx::Result<()> {
        let id = self.entry.id;
        if !self.entry.status.has_ended() {
            self.apply(transitions::add_tallies(connection, &self.entry).await?);
            if let Some(error) =
                self.entry.options.too_many_rejects(self.entry.tally.counts.rejected, self.entry.total)
            {
                self.apply(transitions::request_stop(connection, id, Some(&error)).await?);
            }
        }
        if self.is_staging() && self.entry.duplicates_settled {
            self.take_turn(connection).await?;
        }
        if self.entry.is_in(Status::Committing) {
            self.dispatch(ledger, connection).await?;
        }
        if self.entry.is_in(Status::Finishing) && self.entry.sealed {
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
        if !entry.options.is_dry_run() && entry.options.mode() != Mode::Update {
            tables::sequences::advance(connection, &entry.tally).await?;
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
