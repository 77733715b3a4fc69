//! Which imports to look at, and when. Signals about one import are merged while its step runs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use broker::{Receipt, Suspicion};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use ledger::progress;
use lifecycle::{Backoff, Shutdown, causes};
use model::ImportId;
use tokio::sync::mpsc;
use tracing::{Instrument, info_span, warn};

use crate::Coordinator;
use crate::events::Events;
use crate::step;

pub const AT_ONCE: usize = 4;
const PREFETCH: u16 = 256;

#[derive(Default)]
struct Job {
    suspicion: Suspicion,
    receipts: Vec<Receipt>,
}

#[derive(Default)]
struct Agenda {
    order: VecDeque<ImportId>,
    jobs: HashMap<ImportId, Job>,
    running: HashSet<ImportId>,
    resting: HashSet<ImportId>,
}

impl Agenda {
    fn add(&mut self, import: ImportId, suspicion: Suspicion, receipt: Option<Receipt>) {
        let job = self.jobs.entry(import).or_insert_with(|| {
            // Signals go ahead of the safety net's rounds.
            if receipt.is_some() {
                self.order.push_front(import)
            } else {
                self.order.push_back(import)
            }
            Job::default()
        });
        job.suspicion = job.suspicion.max(suspicion);
        job.receipts.extend(receipt);
    }

    fn start_next(&mut self) -> Option<(ImportId, Job)> {
        let at = self.order.iter().position(|import| !self.running.contains(import));
        let import = self.order.remove(at.filter(|_| self.running.len() < AT_ONCE)?)?;
        self.running.insert(import);
        self.jobs.remove_entry(&import)
    }
}

pub async fn run(coordinator: &Coordinator, events: &Events, shutdown: &Shutdown) {
    let mut signals = coordinator.broker.worked(PREFETCH);
    let (reminders, mut reminded) = mpsc::unbounded_channel();
    let (mut agenda, mut steps, mut rests) =
        (Agenda::default(), FuturesUnordered::new(), FuturesUnordered::new());
    let mut safety_net = std::pin::pin!(safety_net(coordinator, reminders));
    loop {
        while let Some((import, job)) = agenda.start_next() {
            // Most steps change nothing, so only what they lead to enters the import's trace.
            let span = info_span!("coordinate", %import, trace_id = tracing::field::Empty);
            steps.push(work(coordinator, events, import, job).instrument(span));
        }
        tokio::select! {
            delivery = signals.next() => match delivery.message {
                // Whoever had it before may have died between recording work and sending it.
                Ok(import) if delivery.redelivered => agenda.add(import, Suspicion::Lost, Some(delivery.receipt)),
                Ok(import) => agenda.add(import, Suspicion::None, Some(delivery.receipt)),
                Err(unreadable) => delivery.receipt.set_aside(&unreadable.cause).await,
            },
            Some((import, next)) = steps.next() => {
                agenda.running.remove(&import);
                match next {
                    step::Next::Nothing => {}
                    step::Next::Wake(successors) => successors.into_iter().for_each(|next| agenda.add(next, Suspicion::None, None)),
                    step::Next::After(_) if !agenda.resting.insert(import) => {}
                    step::Next::After(time) => rests.push(async move {
                        tokio::time::sleep(time).await;
                        import
                    }),
                }
            }
            Some(import) = rests.next() => {
                agenda.resting.remove(&import);
                agenda.add(import, Suspicion::None, None);
            }
            Some((import, suspicion)) = reminded.recv() => agenda.add(import, suspicion, None),
            () = &mut safety_net => {}
            () = shutdown.cancelled() => return,
        }
    }
}

/// Steps one import, for as long as the database takes to answer, then acks the signals that asked for it.
async fn work(
    coordinator: &Coordinator,
    events: &Events,
    import: ImportId,
    job: Job,
) -> (ImportId, step::Next) {
    let (mut backoff, mut suspicion, mut attempts) = (Backoff::default(), job.suspicion, 0);
    let next = loop {
        match step::step(coordinator, events, import, suspicion).await {
            Ok(next) => break next,
            Err(error) => {
                warn!(error = causes(&error), "the step failed");
                if let Some(next) = step::recover(coordinator, import, &error, &mut attempts).await {
                    break next;
                }
            }
        }
        // The failed step may have committed.
        suspicion = Suspicion::Lost;
        backoff.pause().await;
    };
    lifecycle::failpoint("coordinator.before_ack");
    for receipt in job.receipts {
        receipt.ack().await;
    }
    (import, next)
}

/// Brings up the imports that have gone quiet, and all open ones whenever the broker comes back.
async fn safety_net(coordinator: &Coordinator, reminders: mpsc::UnboundedSender<(ImportId, Suspicion)>) {
    let (ledger, mut epochs) = (&coordinator.ledger, coordinator.broker.epochs());
    let mut all_lost = *epochs.borrow_and_update() > 0;
    let mut backoff = Backoff::default();
    loop {
        let at_least = if all_lost { Duration::ZERO } else { coordinator.poll };
        let quiet = ledger.transact(async |db| progress::quiet(db, ledger.owner, at_least).await);
        let Ok(quiet) = quiet.await else {
            backoff.pause().await;
            continue;
        };
        for (import, seconds) in quiet {
            let suspicion = if all_lost {
                Suspicion::Lost
            } else {
                Suspicion::after(seconds / coordinator.poll.as_secs_f64())
            };
            let _ = reminders.send((import, suspicion));
        }
        all_lost = tokio::select! {
            Ok(()) = epochs.changed() => true,
            () = tokio::time::sleep(coordinator.poll) => false,
        };
    }
}
