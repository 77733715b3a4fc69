//! Requests that read a file take turns, since each holds a chunk in memory, or all of a workbook's strings.
//!
//! A download streams for as long as nobody waits. Once somebody does, what its reader is not ready for goes to a
//! temporary file, so that no turn is held for a slow reader.

use std::collections::HashMap;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use axum::BoxError;
use axum::body::Body;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use model::Code;
use tokio::fs::File;
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio_util::io::ReaderStream;

use crate::refusal::{Answer, Refusal};

const TURNS: usize = 8;
/// For each client, waiting or not. It bounds the temporary files.
const OPEN_DOWNLOADS: usize = 32;
const PIECE_BYTES: usize = 64 << 10;

/// How many turns a request takes.
#[derive(Clone, Copy)]
pub enum Weight {
    Text = 1,
    Workbook = 4,
}

pub struct Turns {
    free: Arc<Semaphore>,
    /// How many requests wait.
    waiting: watch::Sender<usize>,
    /// By client.
    open: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Default for Turns {
    fn default() -> Self {
        Self { free: Arc::new(Semaphore::new(TURNS)), waiting: watch::Sender::new(0), open: Mutex::default() }
    }
}

/// Counts a request as waiting, until it is served or its client has gone.
struct Waiting<'a>(&'a watch::Sender<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Turns {
    /// The turn lasts until it is dropped.
    pub async fn take(&self, weight: Weight) -> Answer<OwnedSemaphorePermit> {
        if let Ok(turn) = self.free.clone().try_acquire_many_owned(weight as u32) {
            return Ok(turn);
        }
        self.waiting.send_modify(|count| *count += 1);
        let _waiting = Waiting(&self.waiting);
        let turn = self.free.clone().acquire_many_owned(weight as u32).await;
        turn.map_err(|closed| Refusal::new(Code::Internal, format!("{closed}. Please report this.")))
    }

    pub async fn download(&self, client: &str, weight: Weight) -> Answer<Download> {
        let place = self.places(client).try_acquire_owned().map_err(|_| {
            let message = format!(
                "The client is at its limit of {OPEN_DOWNLOADS} open downloads of rejects or changes. Wait for one to end, or close it."
            );
            Refusal::new(Code::TooManyDownloads, message)
        })?;
        Ok(Download { turn: self.take(weight).await?, place, waiting: self.waiting.subscribe() })
    }

    fn places(&self, client: &str) -> Arc<Semaphore> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, places| places.strong_count() > 0);
        let places = open.get(client).and_then(Weak::upgrade);
        let places = places.unwrap_or_else(|| Arc::new(Semaphore::new(OPEN_DOWNLOADS)));
        open.insert(client.to_owned(), Arc::downgrade(&places));
        places
    }
}

pub struct Download {
    turn: OwnedSemaphorePermit,
    /// Among its client's open downloads.
    place: OwnedSemaphorePermit,
    waiting: watch::Receiver<usize>,
}

impl Download {
    /// `parts` should give an empty one now and then while it searches, as only then can it be stopped.
    pub fn body(self, parts: impl Stream<Item = Result<Vec<u8>, BoxError>> + Send + 'static) -> Body {
        let (Self { turn, place, waiting }, (sender, mut receiver)) = (self, mpsc::channel(1));
        // In a task, the turn is not given up while a thread still reads for a client that has gone.
        let task = tokio::spawn(async move {
            let rest = send(parts, &sender, waiting).await;
            drop(turn);
            if let Some(mut file) = rest? {
                file.flush().await?;
                file.rewind().await?;
                let mut pieces = ReaderStream::with_capacity(file, PIECE_BYTES);
                while let Some(piece) = pieces.try_next().await?
                    && sender.send(piece).await.is_ok()
                {}
            }
            drop(place);
            Ok(())
        });
        // A failure must break the download off, or it would look whole.
        let failure = stream::once(task).filter_map(async |outcome: Result<Result<(), BoxError>, _>| {
            let error = outcome.unwrap_or_else(|panic| Err(BoxError::from(panic))).err()?;
            tracing::warn!(error = lifecycle::causes(&*error), "a download broke off");
            Some(Err(error))
        });
        Body::from_stream(stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok).chain(failure))
    }
}

/// Gives the file that holds whatever was not sent.
async fn send(
    parts: impl Stream<Item = Result<Vec<u8>, BoxError>>,
    sender: &mpsc::Sender<Bytes>,
    mut waiting: watch::Receiver<usize>,
) -> Result<Option<File>, BoxError> {
    let (mut parts, mut rest) = (pin!(parts), None);
    while !sender.is_closed()
        && let Some(part) = parts.try_next().await?
    {
        for piece in part.chunks(PIECE_BYTES) {
            if rest.is_none() {
                let is_wanted = async { waiting.wait_for(|&count| count > 0).await.is_ok() };
                let room = tokio::select! {
                    biased;
                    room = sender.reserve() => Some(room),
                    true = is_wanted => None,
                };
                match room {
                    Some(Ok(room)) => room.send(Bytes::copy_from_slice(piece)),
                    Some(Err(_)) => return Ok(None),
                    None => rest = Some(temporary_file().await?),
                }
            }
            if let Some(file) = &mut rest {
                file.write_all(piece).await?;
            }
        }
    }
    Ok(rest)
}

async fn temporary_file() -> io::Result<File> {
    Ok(File::from_std(tokio::task::spawn_blocking(tempfile::tempfile).await??))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn parts() -> impl Iterator<Item = Vec<u8>> {
        (0..8).map(|part| vec![part; PIECE_BYTES + 1])
    }

    async fn start(turns: &Turns, client: &str) -> Answer<Body> {
        Ok(turns.download(client, Weight::Workbook).await?.body(stream::iter(parts().map(Ok))))
    }

    #[tokio::test]
    async fn a_third_workbook_waits_for_one_of_two() {
        let turns = Turns::default();
        let held = (turns.take(Weight::Workbook).await.unwrap(), turns.take(Weight::Workbook).await.unwrap());
        assert!(turns.take(Weight::Text).now_or_never().is_none());
        assert_eq!(*turns.waiting.borrow(), 0);
        drop(held.0);
        assert!(turns.take(Weight::Workbook).now_or_never().is_some());
    }

    #[tokio::test]
    async fn stalled_readers_hold_up_nobody_and_lose_nothing() {
        let (turns, mut stalled) = (Turns::default(), Vec::new());
        for _ in 0..OPEN_DOWNLOADS {
            stalled.push(start(&turns, "slow").await.unwrap());
        }
        assert_eq!(start(&turns, "slow").await.unwrap_err().0.code, Code::TooManyDownloads);
        stalled.insert(0, start(&turns, "other").await.unwrap());
        for body in stalled {
            assert!(
                axum::body::to_bytes(body, usize::MAX).await.unwrap()
                    == parts().flatten().collect::<Vec<_>>()
            );
        }
        assert!(start(&turns, "slow").await.is_ok());
    }

    #[tokio::test]
    async fn a_failure_breaks_the_download_off() {
        let parts = stream::iter([Ok(vec![1]), Err("the store is down".into())]);
        let body = Turns::default().download("a", Weight::Text).await.unwrap().body(parts);
        assert!(axum::body::to_bytes(body, usize::MAX).await.is_err());
    }
}
