//! Finding, reading and deleting the objects that hold a kept file.
//!
//! A bucket takes only so many parts for an object, and some want them all of one size. So that parts can stay small,
//! a file that fills an object goes on in the next. Its last object is never full, and may be empty.

use std::io::{self, Read};
use std::ops::Range;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio_util::io::{StreamReader, SyncIoBridge};
use uuid::Uuid;

use crate::{ObjectError, Store, StoreError, probe};

/// A new permission reaches S3's servers one by one, so a single comparison could mislead.
const COMPARISONS: usize = 3;

type Pieces<E> = BoxStream<'static, Result<Bytes, E>>;

/// The id under which an original's parts are kept: its own, with UUID version 8, which no original has.
pub fn bundle(original: Uuid) -> Uuid {
    uuid::Builder::from_u128(original.as_u128()).with_version(uuid::Version::Custom).into_uuid()
}

impl Store {
    pub async fn stream(&self, original: Uuid) -> Result<Pieces<io::Error>, StoreError> {
        let objects = self.measure(original).await?.into_iter();
        Ok(self.fetch(objects.map(|(path, size)| (path, 0..size)).collect()).err_into().boxed())
    }

    /// Its reads block: use it inside `spawn_blocking`.
    pub async fn reader(&self, original: Uuid) -> Result<Box<dyn Read + Send>, StoreError> {
        Ok(Box::new(SyncIoBridge::new(StreamReader::new(self.stream(original).await?))))
    }

    /// All of `range`, or an error.
    pub(crate) async fn read(&self, id: Uuid, range: Range<u64>) -> Result<Pieces<StoreError>, StoreError> {
        // Only a range that may reach past the first object needs the objects' sizes.
        let spans = if self.0.full_bytes().is_none_or(|full| range.end <= full) {
            vec![(self.0.path(id, 0), range.clone())]
        } else {
            self.locate(id, &range).await?
        };
        let state = (self.clone(), self.fetch(spans), range);
        let pieces = stream::try_unfold(state, move |(store, mut pieces, mut left)| async move {
            match pieces.try_next().await {
                Ok(Some(piece)) => {
                    left.start += piece.len() as u64;
                    Ok(Some((piece, (store, pieces, left))))
                }
                Ok(None) if left.is_empty() => Ok(None),
                Ok(None) => Err(StoreError::Truncated),
                // The sizes tell a short file, or a denial that lasts, from a fault that passes.
                Err(error) => Err(store.locate(id, &left).await.err().unwrap_or(StoreError::Objects(error))),
            }
        });
        Ok(pieces.boxed())
    }

    /// What each of the file's objects holds of `range`.
    async fn locate(&self, id: Uuid, range: &Range<u64>) -> Result<Vec<(Path, Range<u64>)>, StoreError> {
        let (mut spans, mut offset) = (Vec::new(), 0);
        for (path, size) in self.measure(id).await? {
            let span = range.start.saturating_sub(offset)..size.min(range.end.saturating_sub(offset));
            spans.push((path, span));
            offset += size;
        }
        if offset < range.end { Err(StoreError::Truncated) } else { Ok(spans) }
    }

    /// The file's objects, with their sizes.
    async fn measure(&self, id: Uuid) -> Result<Vec<(Path, u64)>, StoreError> {
        let mut objects = Vec::new();
        for number in 0.. {
            let path = self.0.path(id, number);
            let size = self.size(&path).await?;
            objects.push((path, size));
            if !self.0.is_full(size) {
                break;
            }
        }
        Ok(objects)
    }

    fn fetch(&self, spans: Vec<(Path, Range<u64>)>) -> Pieces<ObjectError> {
        let objects = self.0.objects.clone();
        self.0.ranges.read(spans, move |path, range| {
            let objects = objects.clone();
            async move { objects.get_range(&path, range).await }
        })
    }

    /// Without `s3:ListBucket`, a missing object is denied just as all are while the credentials lack their rights.
    /// Only the second passes. They are told apart by whether a new object beside it can be read.
    async fn size(&self, path: &Path) -> Result<u64, StoreError> {
        if !self.0.is_bucket() {
            return Ok(self.0.objects.head(path).await?.size);
        }
        let mut compared = 0;
        loop {
            match open(&*self.0.objects, path).await {
                Ok(about) => return Ok(about.size),
                Err(error) if error.is_denied() && compared == COMPARISONS => {
                    return Err(StoreError::Denied(error));
                }
                Err(error) if error.is_denied() && probe::can_read_new_original(&self.0).await => {
                    compared += 1
                }
                Err(error) => return Err(StoreError::Objects(error)),
            }
        }
    }

    /// Deletes an original and its bundle. Safe to repeat.
    pub async fn delete(&self, original: Uuid) -> Result<(), StoreError> {
        self.delete_file(bundle(original)).await?;
        self.delete_file(original).await
    }

    /// In a directory, it also removes what a killed upload left.
    pub(crate) async fn delete_path(&self, path: &Path) -> Result<(), StoreError> {
        self.0.remove_unfinished(path).await?;
        match self.0.objects.delete(path).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// The last object goes first, so that a delete which breaks off can be repeated.
    async fn delete_file(&self, id: Uuid) -> Result<(), StoreError> {
        let mut last = 0;
        while self.is_continued(&self.0.path(id, last)).await? {
            last += 1;
        }
        for number in (0..=last).rev() {
            self.delete_path(&self.0.path(id, number)).await?;
        }
        Ok(())
    }

    async fn is_continued(&self, path: &Path) -> Result<bool, StoreError> {
        if self.0.most_parts.is_none() {
            return Ok(false);
        }
        match self.0.objects.head(path).await.map_err(ObjectError) {
            Ok(about) => Ok(self.0.is_full(about.size)),
            Err(error) if error.is_not_found() || error.is_denied() => Ok(false),
            Err(error) => Err(StoreError::Objects(error)),
        }
    }
}

/// Reads a byte of an object in a bucket. HEAD would not say why it is refused, nor that the content is out of reach.
pub async fn open(bucket: &dyn ObjectStore, path: &Path) -> Result<ObjectMeta, ObjectError> {
    let first_byte = GetOptions { range: Some((0..1u64).into()), ..GetOptions::default() };
    match bucket.get_opts(path, first_byte).await.map_err(ObjectError) {
        Ok(object) => Ok(object.meta),
        Err(error) if error.is_not_found() || error.is_denied() || error.is_about_credentials() => Err(error),
        // An empty object has no first byte, which stores report in different ways.
        Err(error) => bucket.head(path).await.ok().filter(|about| about.size == 0).ok_or(error),
    }
}
