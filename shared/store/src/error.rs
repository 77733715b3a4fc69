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
    /// A denial that is known not to pass. A missing object gets one where the bucket may not be listed.
    #[error("the store keeps denying access: {0}")]
    Denied(#[source] ObjectError),
    #[error("a file in the store has lost its end; send the import again")]
    Truncated,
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
        matches!(self, Self::Url | Self::Directory { .. }) || self.is_not_found()
    }

    /// Whether the object is missing, whole or in part, or cannot be told from a missing one.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Objects(error) if error.is_not_found())
            || matches!(self, Self::Denied(_) | Self::Truncated)
    }

    /// What a bucket has against Longshore for now, with the remedy.
    pub fn refusal(&self) -> Option<&'static str> {
        match self {
            Self::Objects(error) if error.is_about_credentials() => {
                Some("refuses the ingest's credentials. Renew its AWS_ variables, and check its clock")
            }
            Self::Objects(error) if error.is_denied() => {
                Some("denies the ingest access. Grant it s3:GetObject, s3:PutObject and s3:ListBucket")
            }
            _ => None,
        }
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
