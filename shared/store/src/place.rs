//! What differs between a directory and a bucket.

use std::fs::{self, File};
use std::io;
use std::sync::Arc;

use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use uuid::Uuid;

use crate::{Location, StoreError};

const LOCAL_PART_BYTES: usize = 1 << 20;
/// The smallest part that S3 accepts.
const S3_PART_BYTES: usize = 5 << 20;

pub struct Place {
    pub objects: Arc<dyn ObjectStore>,
    pub part_bytes: usize,
    pub prefix: Path,
    local: Option<Arc<LocalFileSystem>>,
}

impl Place {
    pub fn open(location: Location) -> Result<Self, StoreError> {
        match location {
            Location::Directory(root) => Self::directory(&root),
            Location::Bucket(objects, prefix) => {
                Ok(Self { objects, part_bytes: S3_PART_BYTES, prefix, local: None })
            }
        }
    }

    fn directory(root: &std::path::Path) -> Result<Self, StoreError> {
        create_durably(root).map_err(|source| StoreError::Directory { path: root.into(), source })?;
        let local = Arc::new(LocalFileSystem::new_with_prefix(root)?.with_fsync(true));
        Ok(Self {
            objects: local.clone(),
            part_bytes: LOCAL_PART_BYTES,
            prefix: Path::default(),
            local: Some(local),
        })
    }

    pub fn is_bucket(&self) -> bool {
        self.local.is_none()
    }

    pub fn path(&self, original: Uuid) -> Path {
        self.prefix.parts().chain(["originals".into(), original.to_string().into()]).collect()
    }

    /// `object_store` writes to the first free name of `NAME#1`, `NAME#2`… and offers no way to delete those.
    pub async fn remove_unfinished(&self, path: &Path) -> Result<(), StoreError> {
        let Some(local) = &self.local else { return Ok(()) };
        let finished = local.path_to_filesystem(path)?;
        for attempt in 1u32.. {
            let mut name = finished.clone().into_os_string();
            name.push(format!("#{attempt}"));
            match tokio::fs::remove_file(&name).await {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => break,
                Err(source) => return Err(StoreError::Directory { path: name.into(), source }),
            }
        }
        Ok(())
    }
}

/// A new directory survives a power cut only once its parent has been synced.
fn create_durably(directory: &std::path::Path) -> io::Result<()> {
    let missing = directory.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(directory)?;
    directory.ancestors().skip(1).take(missing).try_for_each(|parent| File::open(parent)?.sync_all())
}
