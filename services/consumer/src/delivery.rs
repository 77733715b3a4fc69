//! One message, from its delivery to its ack.

use std::sync::Arc;
use std::time::Duration;

use broker::{Delivery, Receipt};
use ledger::{holds, progress, transitions};
use lifecycle::{Backoff, Shutdown, causes, failpoint};
use model::import::{WaitReason, Waiting};
use model::message::{Item, Signal, Work};
use model::{Code, ImportId, Notice};
use postgres::Fault;
use telemetry::follow;
use telemetry::metrics::{self, Retry};
use tracing::{Instrument, info, warn};

use crate::deaths::{Process, Suspect};
use crate::error::Error;
use crate::single::Extent;
use crate::tries::Tries;
use crate::{Consumer, commit, finalize, single, stage};

enum Verdict {
    Done,
    /// The process is stopping, and another should try.
    Later,
    /// The message itself is at fault, or keeps failing.
    SetAside(Notice),
}

pub async fn handle(consumer: Consumer, process: &Process, delivery: Delivery<Work>, shutdown: Shutdown) {
    let mut receipt = Some(delivery.receipt);
    let (import, verdict) = match delivery.message {
        Ok(work) => {
            let (import, sender) = (work.import(), delivery.traceparent.as_deref());
            let span = match &work {
                Work::Stage(_, chunk) => follow!(sender, "stage", %import, chunk = i64::from(chunk.number)),
                Work::Commit(_, Item::Chunk(chunk)) => {
                    follow!(sender, "commit", %import, chunk = i64::from(*chunk))
                }
                Work::Commit(_, item) => follow!(sender, "commit", %import, ?item),
            };
            // Staging is never acked early: only the broker's redelivery would show that it had been begun.
            let patience = matches!(work, Work::Commit(..)).then_some(consumer.ack_after);
            let working = take_on(&consumer, process, work, delivery.redelivered, &shutdown);
            (Some(import), acking_after(patience, working, &mut receipt).instrument(span).await)
        }
        Err(unreadable) => {
            warn!(
                import = unreadable.import.map(tracing::field::display),
                cause = unreadable.cause,
                "unreadable message"
            );
            let message = format!(
                "A message for this import could not be read: {}. Check that all processes run the same release, \
                 then retry the import.",
                unreadable.cause
            );
            let notice = Notice::new(Code::UnreadableMessage, message);
            match unreadable.import {
                // Its sender has the work in the ledger, and sends it again.
                Some(import) if unreadable.is_newer => _ = note_retry(&consumer, import, &Error::Newer).await,
                Some(import) => _ = fail(&consumer, import, &notice, &shutdown).await,
                None => {}
            }
            (unreadable.import, Verdict::SetAside(notice))
        }
    };
    // If this is lost, so is the connection: the coordinator looks at every import when the broker returns.
    if let Some(import) = import
        && let Err(error) = consumer.broker.signal(Signal::Worked(import)).await
    {
        warn!(%import, error = causes(&error), "could not tell the coordinator");
    }
    failpoint("consumer.before_ack");
    match (receipt, verdict) {
        (None, _) => {}
        (Some(receipt), Verdict::Done) => receipt.ack().await,
        (Some(receipt), Verdict::Later) => receipt.requeue().await,
        (Some(receipt), Verdict::SetAside(notice)) => receipt.set_aside(&notice.message).await,
    }
}

async fn take_on(
    consumer: &Consumer,
    process: &Process,
    work: Work,
    redelivered: bool,
    shutdown: &Shutdown,
) -> Verdict {
    let (import, work) = (work.import(), Arc::new(work));
    let working = Box::pin(persist(consumer, work.clone(), shutdown));
    if !redelivered {
        return process.admit(false, working).await;
    }
    metrics::retry(Retry::Redelivery);
    match Suspect::examine(&consumer.ledger, process, &work).await {
        Ok(suspect) => process.admit(suspect.alone, suspect.watch(working, shutdown)).await,
        Err(notice) => give_up(consumer, import, notice, shutdown).await,
    }
}

async fn acking_after(
    patience: Option<Duration>,
    working: impl Future<Output = Verdict>,
    receipt: &mut Option<Receipt>,
) -> Verdict {
    let Some(patience) = patience else { return working.await };
    let mut working = std::pin::pin!(working);
    if let Ok(verdict) = tokio::time::timeout(patience, &mut working).await {
        return verdict;
    }
    let acking = async {
        if let Some(receipt) = receipt.take() {
            receipt.ack().await;
            info!("acknowledged while it runs");
        }
    };
    tokio::join!(working, acking).0
}

/// Tries until the work is done, or its import has been told to fail.
async fn persist(consumer: &Consumer, work: Arc<Work>, shutdown: &Shutdown) -> Verdict {
    let (import, mut backoff, mut tries) = (work.import(), Backoff::default(), Tries::default());
    loop {
        // In a task of its own, so that a panic fails one import and not the process.
        let performing = perform(consumer.clone(), work.clone(), tries.is_last());
        let error = match tokio::spawn(performing.in_current_span()).await {
            Ok(Ok(())) => return Verdict::Done,
            Ok(Err(error)) => error,
            Err(panic) => {
                Notice::new(Code::Internal, format!("A consumer failed: {panic}. Please report this."))
                    .caused_by(panic)
                    .into()
            }
        };
        warn!(error = causes(&error), "the work failed");
        if let Error::Newer = error {
            // The safety net sends it again. Handed back, it would return ahead of work that this process can do.
            note_retry(consumer, import, &error).await;
            return Verdict::Done;
        }
        let fault = error.fault();
        if let Fault::Import(notice) = &fault {
            return if fail(consumer, import, notice, shutdown).await {
                Verdict::Done
            } else {
                Verdict::Later
            };
        }
        if let Some(notice) = tries.spend(&error) {
            return give_up(consumer, import, notice, shutdown).await;
        }
        fault.retry().into_iter().for_each(metrics::retry);
        if !note_retry(consumer, import, &error).await {
            tries.excuse_lost_sessions();
        }
        if shutdown.run_until_cancelled(backoff.pause()).await.is_none() {
            return Verdict::Later;
        }
    }
}

async fn perform(consumer: Consumer, work: Arc<Work>, is_last_try: bool) -> Result<(), Error> {
    let (import, item) = match *work {
        Work::Stage(import, _) => return stage::stage(&consumer, import, work).await,
        Work::Commit(import, item) => (import, item),
    };
    let outcome = match item {
        Item::Chunk(number) => commit::chunk(&consumer, import, number, is_last_try).await,
        Item::SingleTransaction => single::commit(&consumer, import, Extent::Import, is_last_try).await,
        Item::Finalize => finalize::finalize(&consumer, import, is_last_try).await,
    };
    let Err(Error::BatchLost) = outcome else { return outcome };
    let handing_back = consumer.ledger.transact(async |db| {
        holds::begin_restaging(db, import).await?;
        holds::hand_back(db, import, item).await
    });
    Ok(handing_back.await?)
}

/// False if it could not: the database may be the very thing that is down.
async fn note_retry(consumer: &Consumer, import: ImportId, error: &Error) -> bool {
    let waiting =
        Waiting::new(WaitReason::Retry, format!("Trying again after: {}", postgres::describe(error)));
    consumer
        .ledger
        .transact(async |db| progress::note_waiting(db, import, Some(&waiting)).await)
        .await
        .is_ok()
}

async fn give_up(consumer: &Consumer, import: ImportId, notice: Notice, shutdown: &Shutdown) -> Verdict {
    if fail(consumer, import, &notice, shutdown).await { Verdict::SetAside(notice) } else { Verdict::Later }
}

/// False if the process began to stop before the failure could be recorded.
async fn fail(consumer: &Consumer, import: ImportId, notice: &Notice, shutdown: &Shutdown) -> bool {
    telemetry::traces::mark_failed(&tracing::Span::current(), notice.code.as_str());
    let mut backoff = Backoff::default();
    loop {
        let asked =
            consumer.ledger.transact(async |db| transitions::request_stop(db, import, Some(notice)).await);
        match asked.await {
            Ok(_) => return true,
            // Other imports need the slot. The safety net sends this one's work again.
            Err(error) if matches!(Fault::of(&error), Fault::Import(_)) => {
                warn!(error = causes(&error), "the failure cannot be recorded");
                return true;
            }
            Err(error) => warn!(error = causes(&error), "could not record the failure"),
        }
        if shutdown.run_until_cancelled(backoff.pause()).await.is_none() {
            return false;
        }
    }
}
