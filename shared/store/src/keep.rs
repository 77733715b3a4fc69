//! Writes an original while it is still arriving.

use std::io;
use std::pin::pin;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use object_store::{MultipartUpload, ObjectStoreExt};
use sha2::{Digest, Sha256};
use tokio::sync::{mpsc, oneshot};
use uuid::Uuid;

use crate::{KeepError, ObjectError, Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kept {
    pub bytes: u64,
    pub sha256: Option<[u8; 32]>,
}

enum Part {
    More(Vec<u8>),
    Last(Vec<u8>),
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

    /// Writes nothing lasting unless the last part arrives.
    async fn write(&self, original: Uuid, mut parts: mpsc::Receiver<Part>) -> object_store::Result<()> {
        let (objects, path) = (&self.0.objects, self.0.path(original));
        match parts.recv().await {
            None => Ok(()),
            Some(Part::Last(whole)) => objects.put(&path, whole.into()).await.map(drop),
            Some(Part::More(first)) => {
                let mut upload = objects.put_multipart(&path).await?;
                let completed = write_parts(upload.as_mut(), first, parts).await;
                if !matches!(completed, Ok(true))
                    && let Err(error) = upload.abort().await.map_err(ObjectError)
                {
                    tracing::warn!(%original, %error, "could not abort an unfinished upload");
                }
                completed.map(drop)
            }
        }
    }
}

/// Says whether the upload was completed.
async fn write_parts(
    upload: &mut dyn MultipartUpload,
    first: Vec<u8>,
    mut parts: mpsc::Receiver<Part>,
) -> object_store::Result<bool> {
    upload.put_part(first.into()).await?;
    while let Some(part) = parts.recv().await {
        match part {
            Part::More(bytes) => upload.put_part(bytes.into()).await?,
            Part::Last(bytes) => {
                upload.put_part(bytes.into()).await?;
                return upload.complete().await.map(|_| true);
            }
        }
    }
    Ok(false)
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
