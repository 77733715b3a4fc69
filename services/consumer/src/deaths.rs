//! Telling work that kills its consumers from work that was only there when they died.
//!
//! Repeated work is noted in the ledger while it runs, so each death leaves a mark on it. Work with many marks gets
//! a process to itself, so that only the culprit collects more. The notes are best effort: the database may be down.

use ledger::attempts::Attempt;
use ledger::{Ledger, gate};
use lifecycle::{Shutdown, causes};
use model::message::{Item, Work};
use model::{Code, Notice};
use tokio::sync::RwLock;
use tracing::warn;
use uuid::Uuid;

const ALONE_AFTER: usize = 10;
/// Far more than one piece of work meets by chance.
const MOST_DEATHS: usize = 20;

/// What the work in one process has in common: it all dies together.
pub struct Process {
    id: Uuid,
    room: RwLock<()>,
}

impl Process {
    pub fn new() -> Self {
        Self { id: Uuid::now_v7(), room: RwLock::new(()) }
    }

    /// Runs work beside other work, or with none.
    pub async fn admit<T>(&self, alone: bool, working: impl Future<Output = T>) -> T {
        if alone {
            let _room = self.room.write().await;
            working.await
        } else {
            let _place = self.room.read().await;
            working.await
        }
    }
}

/// Work that a consumer may have taken before.
pub struct Suspect<'a> {
    ledger: &'a Ledger,
    attempt: Attempt,
    pub alone: bool,
}

#[derive(Clone, Copy)]
enum Note {
    Begun,
    Withdrawn,
    Finished,
}

impl<'a> Suspect<'a> {
    /// Gives the import's error instead, if the work has killed too many.
    pub async fn examine(ledger: &'a Ledger, process: &Process, work: &Work) -> Result<Self, Notice> {
        let attempt = Attempt { import: work.import(), work: name(work), consumer: process.id };
        let counted = ledger.transact(async |db| {
            let unfinished = attempt.unfinished(db).await?;
            // Those still at work on a copy of the message have not died.
            let living = match unfinished {
                ..MOST_DEATHS => 0,
                _ => gate::workers(db, attempt.import).await?.len(),
            };
            Ok::<_, sqlx::Error>((unfinished, living))
        });
        let (unfinished, living) = counted.await.unwrap_or_else(|error| {
            warn!(error = causes(&error), "could not count earlier attempts");
            (0, 0)
        });
        if unfinished >= MOST_DEATHS + living {
            let message = format!(
                "At least {MOST_DEATHS} consumers in a row died while {}, most likely for want of memory. See why \
                 they ended. Give them more memory and retry, or import the file with a smaller chunk_records.",
                attempt.work
            );
            let smaller = model::options::suggested("chunk_records");
            return Err(Notice::new(Code::ConsumersDied, message).offer("chunk_records", smaller));
        }
        let alone = unfinished >= ALONE_AFTER;
        if alone {
            warn!(deaths = unfinished, "consumers keep dying during this work; working alone");
        }
        Ok(Self { ledger, attempt, alone })
    }

    /// Runs the work, leaving a mark on it if the process dies meanwhile.
    pub async fn watch<T>(&self, working: impl Future<Output = T>, shutdown: &Shutdown) -> T {
        self.note(Note::Begun).await;
        let mut working = std::pin::pin!(working);
        match shutdown.run_until_cancelled(&mut working).await {
            Some(outcome) if !shutdown.is_cancelled() => {
                self.note(Note::Finished).await;
                outcome
            }
            Some(outcome) => {
                self.note(Note::Withdrawn).await;
                outcome
            }
            // To outlast the drain is not to kill the process.
            None => tokio::join!(working, self.note(Note::Withdrawn)).0,
        }
    }

    async fn note(&self, note: Note) {
        let noted = self.ledger.transact(async |db| match note {
            Note::Begun => self.attempt.begin(db).await,
            Note::Withdrawn => self.attempt.withdraw(db).await,
            Note::Finished => self.attempt.finish(db).await,
        });
        if let Err(error) = noted.await {
            warn!(error = causes(&error), "could not note the attempt");
        }
    }
}

fn name(work: &Work) -> String {
    match work {
        Work::Stage(_, chunk) => format!("staging chunk {}", chunk.number),
        Work::Commit(_, Item::Chunk(number)) => format!("committing chunk {number}"),
        Work::Commit(_, Item::SingleTransaction) => "committing the import".to_owned(),
        Work::Commit(_, Item::Finalize) => "finalizing the import".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::FutureExt;

    use super::*;

    #[test]
    fn lone_work_overlaps_with_no_other() {
        for (first, second) in [(false, false), (false, true), (true, false), (true, true)] {
            let process = Process::new();
            let mut running = Box::pin(process.admit(first, pending::<()>()));
            assert!(running.as_mut().now_or_never().is_none());
            assert_eq!(process.admit(second, ready(())).now_or_never().is_some(), !first && !second);
        }
    }
}
