//! What differs between a directory and a bucket.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use uuid::Uuid;

use crate::ranges::Ranges;
use crate::{Root, StoreError};

/// Larger writes make Linux find larger pieces of page cache, which costs more than the calls that it saves.
const LOCAL_PART_BYTES: usize = 1 << 18;
/// S3 wants at least 5 MiB. With 6, an upload within the default limit of 50 GiB is one object.
const S3_PART_BYTES: usize = 6 << 20;
const S3_MOST_PARTS: usize = 10_000;

pub struct Place {
    pub objects: Arc<dyn ObjectStore>,
    pub part_bytes: usize,
    /// In one object.
    pub most_parts: Option<usize>,
    pub prefix: Path,
    pub ranges: Ranges,
    local: Option<Arc<LocalFileSystem>>,
}

impl Place {
    pub fn open(root: Root) -> Result<Self, StoreError> {
        let root = match root {
            Root::Directory(root) => root,
            Root::Bucket(objects, prefix) => return Ok(Self::bucket(objects, prefix)),
        };
        create_durably(&root).map_err(|source| StoreError::Directory { path: root.clone(), source })?;
        let local = Arc::new(LocalFileSystem::new_with_prefix(root)?.with_fsync(true));
        Ok(Self {
            objects: local.clone(),
            part_bytes: LOCAL_PART_BYTES,
            most_parts: None,
            prefix: Path::default(),
            ranges: Ranges::of_directory(),
            local: Some(local),
        })
    }

    pub fn bucket(objects: Arc<dyn ObjectStore>, prefix: Path) -> Self {
        Self {
            objects,
            part_bytes: S3_PART_BYTES,
            most_parts: Some(S3_MOST_PARTS),
            prefix,
            ranges: Ranges::of_bucket(),
            local: None,
        }
    }

    pub fn is_bucket(&self) -> bool {
        self.local.is_none()
    }

    /// Of a file's objects, which are numbered from 0.
    pub fn path(&self, id: Uuid, number: u32) -> Path {
        self.among_originals(if number == 0 { id.to_string() } else { format!("{id}.{number}") })
    }

    pub fn among_originals(&self, name: String) -> Path {
        self.prefix.parts().chain(["originals".into(), name.into()]).collect()
    }

    /// Whether an object of this size has all the parts that it can have.
    pub fn is_full(&self, bytes: u64) -> bool {
        self.full_bytes() == Some(bytes)
    }

    pub fn full_bytes(&self) -> Option<u64> {
        self.most_parts.map(|most| most as u64 * self.part_bytes as u64)
    }

    /// For content that must be one object.
    pub fn part_bytes_for(&self, bytes: u64) -> usize {
        self.most_parts.map_or(0, |most| bytes.div_ceil(most as u64) as usize).max(self.part_bytes)
    }

    /// Syncs what an upload to a directory has written so far, which leaves its last sync less to wait for.
    pub async fn sync_unfinished(&self, path: &Path) -> object_store::Result<()> {
        let Some(local) = &self.local else { return Ok(()) };
        let Ok(file) = tokio::fs::File::open(unfinished(&local.path_to_filesystem(path)?, 1)).await else {
            return Ok(());
        };
        file.sync_data()
            .await
            .map_err(|error| object_store::Error::Generic { store: "LocalFileSystem", source: error.into() })
    }

    /// `object_store` offers no way to delete what a killed upload left.
    pub async fn remove_unfinished(&self, path: &Path) -> Result<(), StoreError> {
        let Some(local) = &self.local else { return Ok(()) };
        let finished = local.path_to_filesystem(path)?;
        for attempt in 1u32.. {
            let name = unfinished(&finished, attempt);
            match tokio::fs::remove_file(&name).await {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                Err(source) => return Err(StoreError::Directory { path: name, source }),
            }
        }
        Ok(())
    }
}

/// `object_store` writes to the first free name of `NAME#1`, `NAME#2`…
fn unfinished(finished: &std::path::Path, attempt: u32) -> PathBuf {
    let mut name = finished.as_os_str().to_owned();
    name.push(format!("#{attempt}"));
    name.into()
}

/// A new directory survives a power cut only once its parent has been synced.
fn create_durably(directory: &std::path::Path) -> io::Result<()> {
    let missing = directory.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(directory)?;
    directory.ancestors().skip(1).take(missing).try_for_each(|parent| File::open(parent)?.sync_all())
}
