//! The folders in which clients leave files for their requests to name. Longshore only reads them.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures::stream::{BoxStream, StreamExt, TryStreamExt};
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};
use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;
use tokio_util::io::ReaderStream;

use crate::denials::Denials;
use crate::ranges::{Ranges, SMALL_RANGE};
use crate::{ObjectError, Root, StoreError, objects};

/// Leaves room for a prefix and a client within the 1,024 bytes of an S3 key.
const MOST_PATH_BYTES: usize = 512;

#[derive(Debug, thiserror::Error)]
pub enum InboxError {
    #[error("the path is not a plain one within the client's folder")]
    Outside,
    #[error("there is no such file")]
    NotFound,
    /// A bucket that may not be listed says so of a missing file too.
    #[error("the file's permissions keep Longshore from reading it")]
    Forbidden,
    #[error("the inbox cannot be read")]
    Directory(#[from] io::Error),
    #[error("the inbox cannot be read")]
    Bucket(#[source] ObjectError),
}

pub struct InboxFile {
    pub size: u64,
    pub bytes: BoxStream<'static, io::Result<Bytes>>,
}

#[derive(Clone)]
pub struct Inbox {
    root: Root,
    denials: Arc<Denials>,
    ranges: Ranges,
}

impl Inbox {
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Root::parse(url).map(|root| Self { root, denials: Arc::default(), ranges: Ranges::of_bucket() })
    }

    pub async fn read(&self, client: &str, path: &str) -> Result<InboxFile, InboxError> {
        if path.len() > MOST_PATH_BYTES || !is_plain(client) || !path.split('/').all(is_plain) {
            return Err(InboxError::Outside);
        }
        match &self.root {
            Root::Directory(root) => {
                let (root, client, path) = (root.clone(), client.to_owned(), path.to_owned());
                let opening = tokio::task::spawn_blocking(move || open_beneath(&root, &client, &path));
                let (file, size) = opening.await.map_err(io::Error::other)??;
                let bytes =
                    ReaderStream::with_capacity(tokio::fs::File::from_std(file), SMALL_RANGE as usize);
                Ok(InboxFile { size, bytes: bytes.boxed() })
            }
            Root::Bucket(bucket, prefix) => {
                let key =
                    Path::parse(format!("{prefix}/{client}/{path}")).map_err(|_| InboxError::Outside)?;
                read_object(bucket.clone(), key, &self.denials, &self.ranges).await
            }
        }
    }
}

/// Nothing here decodes a name, but a proxy before a bucket might.
fn is_plain(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    !matches!(name, "" | "." | "..")
        && !name.contains(|c: char| c.is_control() || matches!(c, '/' | '\\'))
        && !["%2e", "%2f", "%5c", "%25"].iter().any(|encoded| lower.contains(encoded))
}

/// Opens one name at a time and follows no link, so that swapping one in meanwhile gains nothing.
fn open_beneath(root: &std::path::Path, client: &str, path: &str) -> Result<(File, u64), InboxError> {
    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOFOLLOW;
    let mut file = File::open(root)?;
    for name in std::iter::once(client).chain(path.split('/')) {
        file = File::from(openat(&file, name, flags, Mode::empty()).map_err(|errno| match errno {
            Errno::LOOP | Errno::MLINK => InboxError::Outside,
            Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG | Errno::NXIO => InboxError::NotFound,
            Errno::ACCESS | Errno::PERM => InboxError::Forbidden,
            other => InboxError::Directory(other.into()),
        })?);
    }
    let about = file.metadata()?;
    if about.is_file() { Ok((file, about.len())) } else { Err(InboxError::NotFound) }
}

/// Every range must come from the same version, or a file replaced meanwhile would be read half and half.
async fn read_object(
    bucket: Arc<AmazonS3>,
    key: Path,
    denials: &Denials,
    ranges: &Ranges,
) -> Result<InboxFile, InboxError> {
    let about = objects::open(&*bucket, &key).await.map_err(|error| match error {
        error if error.is_not_found() => InboxError::NotFound,
        error if error.is_denied() && denials.has_lasted(&key, Instant::now()) => InboxError::Forbidden,
        error => InboxError::Bucket(error),
    })?;
    denials.forget(&key);
    let size = about.size;
    let pieces = ranges.read(vec![(key, 0..size)], move |key, range| {
        let bucket = bucket.clone();
        let options = GetOptions::new().with_range(Some(range)).with_if_match(about.e_tag.clone());
        async move { bucket.get_opts(&key, options).await?.bytes().await }
    });
    Ok(InboxFile { size, bytes: pieces.err_into().boxed() })
}
