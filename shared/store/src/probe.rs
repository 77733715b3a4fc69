//! Trying a store or an inbox out, mostly for `doctor`. It makes no directory, and removes the one object that it writes.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use rustix::fs::{Access, access};
use uuid::Uuid;

use crate::place::Place;
use crate::{ObjectError, Root, StoreError};

const CONTENT: &[u8] = b"Written by Longshore to try the store. It is safe to delete.\n";

#[derive(Debug)]
pub enum Trouble {
    Url,
    /// The directory is not there, but this user could make it.
    Missing(PathBuf),
    /// Something other than a directory has this name.
    InTheWay(PathBuf),
    /// An inbox's folder is a symbolic link.
    Link(PathBuf),
    Directory {
        path: PathBuf,
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// All else works, but a missing object is denied, and not reported missing.
    MissingIsDenied,
    /// All else works, but the parts of an upload that breaks off cannot be discarded.
    AbortIsDenied,
    Bucket {
        action: &'static str,
        cause: ObjectError,
    },
}

/// Writes, reads and deletes an object where originals go.
pub async fn originals(url: &str) -> Result<(), Trouble> {
    let (place, deleted) = try_out(url, Some("originals")).await?;
    try_missing(&*place.objects, &deleted).await
}

/// As [`originals`], for a target's store.
pub async fn attachments(url: &str) -> Result<(), Trouble> {
    try_out(url, None).await.map(drop)
}

/// Gives the key of the object that it has deleted.
async fn try_out(url: &str, mut folder: Option<&'static str>) -> Result<(Place, Path), Trouble> {
    let (parsed, mut directory) = (locate(url)?, None);
    if let Root::Directory(root) = parsed.clone() {
        (directory, folder) = blocking(move || {
            require_directory(&root)?;
            let folder = folder.filter(|folder| root.join(folder).exists());
            let directory = folder.map_or(root.clone(), |folder| root.join(folder));
            require_directory(&directory).map(|()| (Some(directory), folder))
        })
        .await?;
    }
    let failed = |action, cause| match directory.clone() {
        Some(path) => Trouble::Directory { path, cause: ObjectError(cause).into() },
        None => Trouble::Bucket { action, cause: ObjectError(cause) },
    };
    let place = Place::open(parsed).map_err(|error| match error {
        StoreError::Objects(ObjectError(cause)) => failed("open", cause),
        StoreError::Directory { path, source } => unusable(path, source),
        _ => Trouble::Url,
    })?;
    let Place { objects, prefix, .. } = &place;
    let key: Path = prefix.parts().chain(folder.map(Into::into)).chain([new_name().into()]).collect();
    objects.put(&key, CONTENT.into()).await.map_err(|cause| failed("write", cause))?;
    let read = async { objects.get(&key).await?.bytes().await }.await;
    let deleted = objects.delete(&key).await;
    if read.map_err(|cause| failed("read", cause))? != CONTENT {
        let source = "it gave back other bytes than were written".into();
        return Err(failed("read", object_store::Error::Generic { store: "probe", source }));
    }
    deleted.map_err(|cause| failed("delete", cause))?;
    if place.is_bucket() {
        try_parts(&place, &key).await?;
    }
    Ok((place, key))
}

async fn try_parts(place: &Place, key: &Path) -> Result<(), Trouble> {
    let failed = |cause| Trouble::Bucket { action: "upload in parts", cause };
    let mut upload = place.objects.put_multipart(key).await.map_err(ObjectError).map_err(failed)?;
    let aborted = upload.abort().await.map_err(ObjectError);
    aborted.map_err(|cause| if cause.is_denied() { Trouble::AbortIsDenied } else { failed(cause) })
}

/// Listing would not do: a grant of `s3:ListBucket` for one prefix lets it work, and may leave this denied.
async fn try_missing(objects: &dyn ObjectStore, missing: &Path) -> Result<(), Trouble> {
    let is_denied = objects.get(missing).await.is_err_and(|cause| ObjectError(cause).is_denied());
    if is_denied { Err(Trouble::MissingIsDenied) } else { Ok(()) }
}

/// Whether an object that is written beside the originals now can be read back.
pub(crate) async fn can_read_new_original(place: &Place) -> bool {
    let key = place.among_originals(new_name());
    if place.objects.put(&key, CONTENT.into()).await.is_err() {
        return false;
    }
    let is_read = place.objects.get(&key).await.is_ok();
    if let Err(error) = place.objects.delete(&key).await.map_err(ObjectError) {
        tracing::warn!(%key, %error, "could not delete a trial object");
    }
    is_read
}

fn new_name() -> String {
    format!("longshore-doctor-{}", Uuid::new_v4())
}

/// Only reads, as Longshore needs no more of an inbox.
pub async fn inbox(url: &str) -> Result<(), Trouble> {
    match locate(url)? {
        Root::Directory(root) => blocking(move || read_folders(&root)).await,
        Root::Bucket(bucket, prefix) => {
            let listed = bucket.list_with_delimiter(Some(&prefix)).await;
            listed.map_err(|cause| Trouble::Bucket { action: "list", cause: ObjectError(cause) })?;
            let missing: Path = prefix.parts().chain([new_name().into(), new_name().into()]).collect();
            try_missing(&*bucket, &missing).await
        }
    }
}

fn locate(url: &str) -> Result<Root, Trouble> {
    Root::parse(url).map_err(|error| match error {
        StoreError::Objects(cause) => Trouble::Bucket { action: "open", cause },
        _ => Trouble::Url,
    })
}

fn read_folders(root: &std::path::Path) -> Result<(), Trouble> {
    require_directory(root)?;
    for entry in fs::read_dir(root).map_err(|cause| unusable(root.into(), cause))?.flatten() {
        let path = entry.path();
        // No client has such a name; a mounted volume does.
        if !path.is_dir() || entry.file_name() == "lost+found" {
            continue;
        }
        if path.is_symlink() {
            return Err(Trouble::Link(path));
        }
        access(&path, Access::READ_OK | Access::EXEC_OK).map_err(|cause| unusable(path, cause.into()))?;
    }
    Ok(())
}

fn require_directory(root: &std::path::Path) -> Result<(), Trouble> {
    for path in root.ancestors() {
        return match fs::metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => continue,
            Err(error) => Err(unusable(root.into(), error)),
            Ok(about) if !about.is_dir() => Err(Trouble::InTheWay(path.into())),
            Ok(_) if path == root => Ok(()),
            Ok(_) => Err(match access(path, Access::WRITE_OK) {
                Ok(()) => Trouble::Missing(root.into()),
                Err(cause) => unusable(root.into(), cause.into()),
            }),
        };
    }
    Err(Trouble::Url)
}

fn unusable(path: PathBuf, cause: io::Error) -> Trouble {
    Trouble::Directory { path, cause: cause.into() }
}

/// A mount that hangs must not take the caller's timer with it.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Trouble> + Send + 'static,
) -> Result<T, Trouble> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
