//! Keeps each import's original file, in a directory or an S3 bucket.

mod error;
mod keep;
mod place;

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use object_store::ObjectStoreExt;
use tokio_util::io::{StreamReader, SyncIoBridge};
use uuid::Uuid;

pub use error::{KeepError, StoreError};
pub use keep::Kept;
use place::Place;

const READ_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Store(Arc<Place>);

impl Store {
    /// Takes `file:///directory`, which is created if missing, or `s3://bucket/prefix`.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Place::open(url)?)))
    }

    /// Reads a range at a time, so that a slow reader holds no request open until it times out.
    pub async fn stream(&self, original: Uuid) -> Result<BoxStream<'static, io::Result<Bytes>>, StoreError> {
        let (objects, path) = (self.0.objects.clone(), self.0.path(original));
        let size = objects.head(&path).await?.size;
        let ranges = stream::iter((0..size).step_by(READ_BYTES)).then(move |start| {
            let (objects, path) = (objects.clone(), path.clone());
            async move { Ok(objects.get_range(&path, start..size.min(start + READ_BYTES as u64)).await?) }
        });
        Ok(ranges.boxed())
    }

    /// Its reads block: use it inside `spawn_blocking`.
    pub async fn reader(&self, original: Uuid) -> Result<Box<dyn Read + Send>, StoreError> {
        Ok(Box::new(SyncIoBridge::new(StreamReader::new(self.stream(original).await?))))
    }

    /// Safe to repeat. In a directory, it also removes what a killed upload left.
    pub async fn delete(&self, original: Uuid) -> Result<(), StoreError> {
        let path = self.0.path(original);
        self.0.remove_unfinished(&path).await?;
        match self.0.objects.delete(&path).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(test)]
mod tests;
