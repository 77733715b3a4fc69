//! Walking a file's rejects and its chunks side by side.

use std::collections::VecDeque;

use axum::BoxError;
use futures::stream::{self, Stream, StreamExt};
use ledger::{Ledger, rejects};
use model::chunk::Chunk;
use model::reject::Reject;
use model::{Code, ImportId};
use records::ReadError;

use crate::cut::Chunks;
use crate::refusal::Refusal;

/// The rejects that one transaction reads.
pub const PAGE: u64 = 5000;

/// Writes some rejects, with the chunk that holds them if it can be read.
pub type Write = Box<dyn Fn(Option<&Chunk>, &[Reject]) -> Result<Vec<u8>, BoxError> + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Unread {
    #[error("the rejects could not be read")]
    Rejects(#[from] sqlx::Error),
    #[error("the original could not be read")]
    Original(#[from] std::io::Error),
}

impl From<Unread> for Refusal {
    fn from(unread: Unread) -> Self {
        match unread {
            Unread::Rejects(error) => error.into(),
            Unread::Original(error) => {
                tracing::warn!(error = lifecycle::causes(&error), "a request met a store error");
                Self::new(Code::StoreUnavailable, "The original could not be read. Try again shortly.")
            }
        }
    }
}

pub struct Reader {
    ledger: Ledger,
    import: ImportId,
    file: Option<u32>,
    chunks: Chunks,
    /// The one that holds the last rejects given, unless it cannot be read.
    pub chunk: Option<Chunk>,
    page: VecDeque<Reject>,
    after: u64,
    /// How many more it may read.
    pub left: u64,
}

impl Reader {
    pub fn new(ledger: &Ledger, (import, file): (ImportId, Option<u32>), chunks: Chunks, limit: u64) -> Self {
        Self {
            ledger: ledger.clone(),
            import,
            file,
            chunks,
            chunk: None,
            page: VecDeque::new(),
            after: 0,
            left: limit,
        }
    }

    pub fn write_all(self, write: Write) -> impl Stream<Item = Result<Vec<u8>, BoxError>> + Send + 'static {
        stream::try_unfold((self, write), |(mut reader, write)| async move {
            Ok(reader.write_next(&write).await?.map(|part| (part, (reader, write))))
        })
    }

    pub async fn write_next(&mut self, write: &Write) -> Result<Option<Vec<u8>>, BoxError> {
        let Some(found) = self.next().await? else { return Ok(None) };
        Ok(Some(if found.is_empty() { Vec::new() } else { write(self.chunk.as_ref(), &found)? }))
    }

    /// The next rejects that share a chunk: none, for a chunk that has none. It cuts one chunk at most.
    pub async fn next(&mut self) -> Result<Option<Vec<Reject>>, Unread> {
        if self.page.is_empty() && self.left > 0 {
            let (id, file, after, most) = (self.import, self.file, self.after, self.left.min(PAGE));
            self.page =
                self.ledger.transact(async |db| rejects::page(db, id, file, after, most).await).await?.into();
            self.left -= self.page.len() as u64;
            self.after = self.page.back().map_or(self.after, |last| last.index);
        }
        let Some(first) = self.page.front().map(|reject| reject.index) else { return Ok(None) };
        let end = |chunk: &Chunk| chunk.first_index + u64::from(chunk.records);
        if self.chunk.as_ref().is_none_or(|chunk| end(chunk) <= first) {
            self.chunk = match self.chunks.next().await {
                Some(Ok(chunk)) => Some(chunk),
                Some(Err(ReadError::Io(error))) => return Err(error.into()),
                Some(Err(ReadError::File(_))) | None => None,
            };
        }
        let end = self.chunk.as_ref().map_or(u64::MAX, end);
        let count = self.page.partition_point(|reject| reject.index < end);
        Ok(Some(self.page.drain(..count).collect()))
    }
}
