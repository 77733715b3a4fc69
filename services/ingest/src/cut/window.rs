//! Sending an import's chunks, a few at a time, until the ledger has them all.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use broker::{Queue, Suspicion};
use futures::stream::FuturesUnordered;
use futures::{StreamExt, TryStreamExt};
use ledger::files::Cut;
use ledger::{chunks, cutting, holds, transitions};
use lifecycle::{causes, failpoint};
use model::chunk::Chunk;
use model::message::Work;
use model::{Code, ImportId, Notice};
use records::ReadError;

use super::error::CutError;
use super::reading::Prepared;
use crate::state::Ingest;

pub enum Ending {
    Done,
    /// A pause may last for days, and other imports need the cutter. A brake holds them all, so it is waited out here.
    Paused,
}

/// `busy` says how many imports this process is cutting. They share its memory and the consumers.
pub async fn send_all(
    ingest: &Ingest,
    Prepared { entry, chunks: mut cut }: Prepared,
    busy: impl Fn() -> usize,
) -> Result<Ending, CutError> {
    let (import, is_restaging, as_first_cut) = (entry.id, entry.restaging, entry.total.zip(entry.chunks));
    let mut window = Window {
        ingest,
        import,
        in_flight: BTreeMap::new(),
        staged: HashSet::new(),
        width: 2,
        moved: Instant::now(),
    };
    if entry.tally.chunks_staged > 0 {
        window.refresh().await?;
    }
    let (mut following, mut epochs) = (ingest.watchers.follow(entry), ingest.broker.epochs());
    epochs.mark_unchanged();
    let mut sends = FuturesUnordered::new();
    let mut safety_net = tokio::time::interval_at((Instant::now() + ingest.poll).into(), ingest.poll);
    let (mut cuts, mut all_cut) = (Vec::new(), false);
    while !(all_cut && window.in_flight.is_empty()) {
        let entry = following.borrow().clone();
        if entry.is_paused() {
            return Ok(Ending::Paused);
        }
        let has_room = entry.hold.is_none() && window.in_flight.len() < cutting::window(window.width, busy());
        tokio::select! {
            chunk = cut.try_next(), if has_room && !all_cut => match chunk? {
                Some(chunk) => {
                    count(&mut cuts, &chunk);
                    if !window.staged.remove(&chunk.number) {
                        let work = window.in_flight.entry(chunk.number).or_insert(Arc::new(Work::Stage(import, chunk)));
                        sends.push(send(ingest, work.clone()));
                    }
                }
                None if is_restaging => {
                    ensure_same(as_first_cut, Cut::sum(&cuts))?;
                    all_cut = true;
                }
                None => {
                    failpoint("ingest.before_total");
                    ingest.ledger.transact(async |db| transitions::finish_cutting(db, import, &cuts).await).await?;
                    failpoint("ingest.after_total");
                    ingest.tell_coordinator(import);
                    all_cut = true;
                }
            },
            Some(()) = sends.next() => {}
            changed = following.changed() => {
                if changed.is_err() || !following.borrow_and_update().takes_chunks() {
                    return Ok(Ending::Done);
                }
                window.refresh().await?;
            }
            Ok(()) = epochs.changed() => {
                window.refresh().await?;
                sends.extend(window.in_flight.values().map(|work| send(ingest, work.clone())));
            }
            _ = safety_net.tick() => {
                window.refresh().await?;
                if sends.is_empty() && window.seems_lost().await {
                    window.moved = Instant::now();
                    sends.extend(window.in_flight.values().map(|work| send(ingest, work.clone())));
                }
            }
        }
    }
    if is_restaging {
        ingest.ledger.transact(async |db| holds::finish_restaging(db, import).await).await?;
        ingest.tell_coordinator(import);
    }
    Ok(Ending::Done)
}

/// Chunks come in the order of their files.
fn count(cuts: &mut Vec<Cut>, chunk: &Chunk) {
    cuts.resize(chunk.file as usize + 1, Cut::default());
    let own = &mut cuts[chunk.file as usize];
    (own.chunks, own.records) = (own.chunks + 1, own.records + u64::from(chunk.records));
}

/// Otherwise chunks that have been committed would overlap with the others, or leave gaps.
fn ensure_same(first: Option<(u64, u32)>, again: Cut) -> Result<(), ReadError> {
    let message = "The database lost this import's staged chunks, and its original now gives other chunks. \
                   Check what has landed, then import the file again.";
    if first == Some((again.records, again.chunks)) {
        Ok(())
    } else {
        Err(Notice::new(Code::DamagedChunk, message).into())
    }
}

async fn send(ingest: &Ingest, work: Arc<Work>) {
    let Work::Stage(_, chunk) = &*work else { return };
    match ingest.broker.send(&work).await {
        Ok(()) => failpoint("ingest.after_send"),
        Err(error) => tracing::warn!(
            chunk = chunk.number,
            error = causes(&error),
            "could not send a chunk; it is sent again when the broker returns"
        ),
    }
}

struct Window<'a> {
    ingest: &'a Ingest,
    import: ImportId,
    /// Sent, and kept until the ledger has them, in case the broker loses them.
    in_flight: BTreeMap<u32, Arc<Work>>,
    /// Not yet cut here, but staged through an earlier cutter.
    staged: HashSet<u32>,
    width: usize,
    moved: Instant,
}

impl Window<'_> {
    async fn refresh(&mut self) -> sqlx::Result<()> {
        let first = self.in_flight.keys().next().copied().unwrap_or_default();
        let last = self.in_flight.keys().next_back().copied();
        let ledger = &self.ingest.ledger;
        let reading = ledger.transact(async |db| {
            Ok::<_, sqlx::Error>((
                chunks::staged_from(db, self.import, first).await?,
                ledger.fleet(db).await?,
            ))
        });
        let (staged, fleet) = reading.await?;
        for number in staged {
            if self.in_flight.remove(&number).is_some() {
                self.moved = Instant::now();
            } else if last.is_none_or(|last| number > last) {
                self.staged.insert(number);
            }
        }
        // Wider than for commits, as word of each staged chunk takes a while to come back.
        self.width = (2 * fleet.window() as usize).min(cutting::WIDEST);
        Ok(())
    }

    /// Nothing has been staged for a while, and not because the chunks are still queued.
    async fn seems_lost(&self) -> bool {
        let suspicion = Suspicion::after(self.moved.elapsed().div_duration_f64(self.ingest.poll));
        self.ingest.broker.seems_to_have_lost(Queue::Stage, suspicion).await
    }
}
