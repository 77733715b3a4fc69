use std::io;
use std::path::PathBuf;

use crate::ObjectError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the URL must look like file:///directory or s3://bucket/prefix")]
    Url,
    #[error("cannot change {} in the store; check the store's URL and the directory's permissions", path.display())]
    Directory { path: PathBuf, source: io::Error },
    #[error("the store failed: {0}")]
    Objects(#[source] ObjectError),
    #[error("writing to the store failed")]
    Write(#[source] io::Error),
    #[error("writing to the store was interrupted")]
    Interrupted(#[source] Option<tokio::task::JoinError>),
}

impl From<object_store::Error> for StoreError {
    fn from(error: object_store::Error) -> Self {
        Self::Objects(ObjectError(error))
    }
}

impl StoreError {
    /// Whether a setting is wrong, so that trying again would change nothing.
    pub fn is_lasting(&self) -> bool {
        match self {
            Self::Url | Self::Directory { .. } => true,
            Self::Objects(error) => error.is_not_found() || error.is_denied(),
            Self::Write(_) | Self::Interrupted(_) => false,
        }
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Objects(error) if error.is_not_found())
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
