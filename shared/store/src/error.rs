use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("STORE_URL must look like file:///directory or s3://bucket/prefix")]
    Url,
    #[error("cannot change {} in the store; check the store's URL and the directory's permissions", path.display())]
    Directory { path: PathBuf, source: io::Error },
    #[error("the store failed: {0}")]
    Objects(#[from] object_store::Error),
    #[error("writing to the store failed")]
    Write(#[source] io::Error),
    #[error("writing to the store was interrupted")]
    Interrupted(#[source] Option<tokio::task::JoinError>),
}

impl StoreError {
    /// Whether a setting is wrong, so that trying again would change nothing.
    pub fn is_lasting(&self) -> bool {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        matches!(
            self,
            Self::Url
                | Self::Directory { .. }
                | Self::Objects(NotFound { .. } | PermissionDenied { .. } | Unauthenticated { .. })
        )
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Objects(object_store::Error::NotFound { .. }))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum KeepError {
    #[error("the upload broke off")]
    Body(#[source] io::Error),
    #[error("the upload is larger than the limit")]
    TooLarge,
    #[error(transparent)]
    Store(#[from] StoreError),
}
