//! Attachments: kept end to end beside their original, then copied to a target's store one object each.

use std::ops::Range;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{Attribute, Attributes};
use tokio::io::AsyncWriteExt;
use uuid::Uuid;

use crate::{ObjectError, Store, StoreError, bundle, denials};

const PAUSE_AFTER_DENIAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(transparent)]
    From(StoreError),
    #[error(transparent)]
    To(StoreError),
}

impl Store {
    /// Copies a range of an original's bundle to an object, which appears whole or not at all.
    pub async fn copy_part(
        &self,
        original: Uuid,
        range: Range<u64>,
        to: &Self,
        key: &str,
    ) -> Result<(), CopyError> {
        let mut first_denial = None;
        loop {
            match self.copy_once(original, range.clone(), to, key).await {
                Err(CopyError::To(StoreError::Objects(error))) if error.is_denied() => {
                    if first_denial.get_or_insert_with(Instant::now).elapsed() >= denials::PATIENCE {
                        return Err(CopyError::To(StoreError::Denied(error)));
                    }
                    tokio::time::sleep(PAUSE_AFTER_DENIAL).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn copy_once(
        &self,
        original: Uuid,
        range: Range<u64>,
        to: &Self,
        key: &str,
    ) -> Result<(), CopyError> {
        let attributes =
            Attributes::from_iter(to.0.is_bucket().then(|| (Attribute::ContentType, content_type(key))));
        let path = path(key).map_err(CopyError::To)?;
        let part_bytes = to.0.part_bytes_for(range.end - range.start);
        let mut writer = BufWriter::with_capacity(to.0.objects.clone(), path, part_bytes)
            .with_max_concurrency(1)
            .with_attributes(attributes);
        let mut pieces = self.read(bundle(original), range).await.map_err(CopyError::From)?;
        let copying = async {
            while let Some(piece) = pieces.try_next().await.map_err(CopyError::From)? {
                writer.put(piece).await.map_err(|error| CopyError::To(error.into()))?;
            }
            Ok(())
        };
        if let Err(error) = copying.await {
            if let Err(error) = writer.abort().await.map_err(ObjectError) {
                tracing::warn!(key, %error, "could not abort an unfinished upload");
            }
            return Err(error);
        }
        let Err(error) = writer.shutdown().await else { return Ok(()) };
        Err(CopyError::To(error.downcast::<object_store::Error>().map_or_else(StoreError::Write, Into::into)))
    }

    /// Safe to repeat.
    pub async fn delete_object(&self, key: &str) -> Result<(), StoreError> {
        self.delete_path(&path(key)?).await
    }
}

fn path(key: &str) -> Result<Path, StoreError> {
    Ok(Path::parse(key).map_err(object_store::Error::from)?)
}

/// Only types in which a browser runs no script, as a bucket may be served to one.
fn content_type(key: &str) -> &'static str {
    match key.rsplit('.').next().unwrap_or_default() {
        "jpg" | "jpeg" => "image/jpeg",
        "png" => "image/png",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "heic" => "image/heic",
        "mp3" => "audio/mpeg",
        "mp4" => "video/mp4",
        _ => "application/octet-stream",
    }
}
