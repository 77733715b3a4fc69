//! Writes an original while it is still arriving.

use std::io;
use std::pin::pin;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStoreExt};
use sha2::{Digest, Sha256};
use tokio::sync::{mpsc, oneshot, watch};
use uuid::Uuid;

use crate::{KeepError, ObjectError, Store, StoreError};

/// The disk is kept busy while the rest arrives.
const SYNC_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kept {
    pub bytes: u64,
    pub sha256: Option<[u8; 32]>,
}

enum Part {
    More(Vec<u8>),
    Last(Vec<u8>),
}

/// How the writing of one object ended.
enum Written {
    Last,
    Full { was_last_part: bool },
    Abandoned,
}

impl Store {
    /// Durable on return. On an error, or if the future is dropped, nothing is left under `original`,
    /// so give each attempt an id of its own.
    pub async fn keep(
        &self,
        original: Uuid,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
        most_bytes: u64,
        hash: bool,
    ) -> Result<Kept, KeepError> {
        let (parts, to_write) = mpsc::channel(1);
        let (report, written) = oneshot::channel();
        let (claim, claimed) = oneshot::channel();

        // A task of its own, which outlives a dropped caller to clean up after it.
        let store = self.clone();
        let writer = tokio::spawn(async move {
            let _ = report.send(store.write(original, to_write).await);
            if claimed.await.is_err()
                && let Err(error) = store.delete(original).await
            {
                tracing::warn!(%original, %error, "could not remove an unfinished upload");
            }
        });

        let read = cut(body, self.0.part_bytes, most_bytes, hash, parts).await;
        let failure = match (read, written.await) {
            (Ok(kept), Ok(Ok(()))) => {
                let _ = claim.send(());
                return Ok(kept);
            }
            (Err(error), _) => Some(error),
            (Ok(_), Ok(Err(error))) => Some(StoreError::from(error).into()),
            (Ok(_), Err(_)) => None,
        };
        drop(claim);
        let crash = writer.await.err();
        Err(failure.unwrap_or(KeepError::Store(StoreError::Interrupted(crash))))
    }

    /// The file cannot be read unless the last part arrives.
    async fn write(&self, original: Uuid, mut parts: mpsc::Receiver<Part>) -> object_store::Result<()> {
        for number in 0.. {
            match self.write_object(&self.0.path(original, number), &mut parts).await? {
                Written::Last | Written::Abandoned => break,
                Written::Full { was_last_part: false } => {}
                Written::Full { was_last_part: true } => {
                    self.0.objects.put(&self.0.path(original, number + 1), Bytes::new().into()).await?;
                    break;
                }
            }
        }
        Ok(())
    }

    async fn write_object(
        &self,
        path: &Path,
        parts: &mut mpsc::Receiver<Part>,
    ) -> object_store::Result<Written> {
        match parts.recv().await {
            None => Ok(Written::Abandoned),
            Some(Part::Last(only)) => self.0.objects.put(path, only.into()).await.map(|_| Written::Last),
            Some(Part::More(first)) => {
                let mut upload = self.0.objects.put_multipart(path).await?;
                let written = self.write_parts(path, upload.as_mut(), first, parts).await;
                if matches!(written, Ok(Written::Abandoned) | Err(_))
                    && let Err(error) = upload.abort().await.map_err(ObjectError)
                {
                    tracing::warn!(%path, %error, "could not abort an unfinished upload");
                }
                written
            }
        }
    }

    async fn write_parts(
        &self,
        path: &Path,
        upload: &mut dyn MultipartUpload,
        first: Vec<u8>,
        parts: &mut mpsc::Receiver<Part>,
    ) -> object_store::Result<Written> {
        let (sync_due, mut syncs) = watch::channel(());
        let writing = async {
            let (sync_due, mut size) = (sync_due, first.len() as u64);
            upload.put_part(first.into()).await?;
            while let Some(part) = parts.recv().await {
                let was_last_part = matches!(part, Part::Last(_));
                let (Part::More(bytes) | Part::Last(bytes)) = part;
                size += bytes.len() as u64;
                upload.put_part(bytes.into()).await?;
                if self.0.is_full(size) {
                    return Ok(Written::Full { was_last_part });
                }
                if was_last_part {
                    return Ok(Written::Last);
                }
                if size.is_multiple_of(SYNC_BYTES) {
                    sync_due.send_replace(());
                }
            }
            Ok(Written::Abandoned)
        };
        let syncing = async {
            while syncs.changed().await.is_ok() {
                self.0.sync_unfinished(path).await?;
            }
            Ok(())
        };
        let (written, synced): (object_store::Result<_>, object_store::Result<_>) =
            tokio::join!(writing, syncing);
        match synced.and(written)? {
            Written::Abandoned => Ok(Written::Abandoned),
            written => upload.complete().await.map(|_| written),
        }
    }
}

/// Cuts the body into equal parts. Stops early if the writer does, which then reports why.
async fn cut(
    body: impl Stream<Item = io::Result<Bytes>>,
    part_bytes: usize,
    most_bytes: u64,
    hash: bool,
    parts: mpsc::Sender<Part>,
) -> Result<Kept, KeepError> {
    let mut body = pin!(body);
    let mut hasher = hash.then(Sha256::new);
    let mut part = Vec::new();
    let mut bytes = 0;
    while let Some(piece) = body.next().await {
        let mut piece = piece.map_err(KeepError::Body)?;
        bytes += piece.len() as u64;
        if bytes > most_bytes {
            return Err(KeepError::TooLarge);
        }
        if let Some(hasher) = &mut hasher {
            hasher.update(&piece);
        }
        while part.len() + piece.len() > part_bytes {
            part.extend_from_slice(&piece.split_to(part_bytes - part.len()));
            let full = std::mem::replace(&mut part, Vec::with_capacity(part_bytes));
            if parts.send(Part::More(full)).await.is_err() {
                return Ok(Kept { bytes, sha256: None });
            }
        }
        part.extend_from_slice(&piece);
    }
    let _ = parts.send(Part::Last(part)).await;
    Ok(Kept { bytes, sha256: hasher.map(|hasher| hasher.finalize().into()) })
}
