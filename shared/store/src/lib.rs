//! Keeps each import's original file, and targets' attachments, in a directory or an S3 bucket.

mod attachments;
mod denials;
mod error;
pub mod inbox;
mod keep;
mod location;
mod object_error;
mod objects;
mod place;
pub mod probe;

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use object_store::ObjectStoreExt;
use object_store::path::Path;
use tokio_util::io::{StreamReader, SyncIoBridge};
use uuid::Uuid;

pub use attachments::{CopyError, bundle};
pub use error::{KeepError, StoreError};
pub use keep::Kept;
use location::Location;
pub use object_error::ObjectError;
use place::Place;

const READ_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Store(Arc<Place>);

impl Store {
    /// Takes `file:///directory`, which is created if missing, or `s3://bucket/prefix`.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Place::open(Location::parse(url)?)?)))
    }

    pub async fn stream(&self, original: Uuid) -> Result<BoxStream<'static, io::Result<Bytes>>, StoreError> {
        Ok(self.read_whole(original).await?.err_into().boxed())
    }

    /// Its reads block: use it inside `spawn_blocking`.
    pub async fn reader(&self, original: Uuid) -> Result<Box<dyn Read + Send>, StoreError> {
        Ok(Box::new(SyncIoBridge::new(StreamReader::new(self.stream(original).await?))))
    }

    /// Deletes an original and its bundle. Safe to repeat.
    pub async fn delete(&self, original: Uuid) -> Result<(), StoreError> {
        self.delete_file(bundle(original)).await?;
        self.delete_file(original).await
    }

    /// In a directory, it also removes what a killed upload left.
    async fn delete_path(&self, path: &Path) -> Result<(), StoreError> {
        self.0.remove_unfinished(path).await?;
        match self.0.objects.delete(path).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

#[cfg(test)]
mod tests;
