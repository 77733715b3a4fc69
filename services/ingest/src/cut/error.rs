//! Why cutting stopped, and whether trying again may help.

use model::import::{WaitReason, Waiting};
use model::problem::Problem;
use model::{Code, Notice};
use postgres::Fault;
use records::ReadError;
use store::StoreError;
use telemetry::metrics::Retry;

use crate::refusal::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum CutError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// In the target's store.
    #[error(transparent)]
    Attachments(StoreError),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    /// In resolving one of a set's targets. It may pass.
    #[error(transparent)]
    Target(Problem),
}

impl From<Notice> for CutError {
    fn from(notice: Notice) -> Self {
        Self::Read(notice.into())
    }
}

impl From<Refusal> for CutError {
    fn from(refusal: Refusal) -> Self {
        if refusal.is_passing() { Self::Target(refusal.0) } else { Notice::from(refusal.0).into() }
    }
}

impl From<CutError> for Refusal {
    fn from(error: CutError) -> Self {
        match error {
            CutError::Read(ReadError::File(notice)) => notice.into(),
            CutError::Read(ReadError::Io(error)) => {
                tracing::warn!(error = lifecycle::causes(&error), "a request met a store error");
                Self::new(Code::StoreUnavailable, "The file could not be read. Try again shortly.")
            }
            CutError::Store(error) | CutError::Attachments(error) => error.into(),
            CutError::Database(error) => Self::of_target(error),
            CutError::Target(problem) => Self(problem),
        }
    }
}

impl CutError {
    /// Names the file of a set that is at fault.
    pub fn in_file(self, name: &str) -> Self {
        if let Self::Read(error) = self { Self::Read(error.in_file(name)) } else { self }
    }

    /// Cutting is tried without limit, so a filter that is too slow or keeps failing must fail the import.
    pub fn of_filter(error: tables::Error) -> Self {
        match error {
            tables::Error::Import(notice) => Self::Read(notice.into()),
            tables::Error::Database(error) => match Fault::of(&error) {
                Fault::Attempt(notice) | Fault::RaisedConflict(notice) => Self::Read(notice.into()),
                _ => Self::Database(error),
            },
        }
    }

    /// The import's error, unless trying again may help.
    pub fn failure(&self) -> Option<Notice> {
        match self {
            Self::Read(ReadError::File(notice)) => Some(notice.clone()),
            Self::Store(StoreError::Denied(_)) => Some(Notice::new(
                Code::OriginalMissing,
                "The store denies the original, though it serves other objects: without s3:ListBucket, that is how \
                 S3 says that one is missing. Grant it, give every ingest the same LONGSHORE_STORE_URL, and upload the \
                 file again. If the original is there, restore it from its archive or allow its encryption key.",
            )),
            Self::Store(StoreError::Truncated) => Some(Notice::new(
                Code::OriginalMissing,
                "The end of the original is missing from the store. Upload the file again.",
            )),
            Self::Store(error) if error.is_not_found() => Some(Notice::new(
                Code::OriginalMissing,
                "The original is not in the store. Give every ingest the same LONGSHORE_STORE_URL, and upload it again.",
            )),
            Self::Attachments(error) => error.is_lasting().then(|| Notice::new(
                Code::AttachmentStore,
                "The target's store refused the attachments. Check its bucket or directory and that the ingest may \
                 write there (s3:PutObject), then retry the import. The ingest's log has the cause.",
            )),
            Self::Database(error) => match Fault::of(error) {
                Fault::Import(notice) => Some(notice),
                _ => None,
            },
            Self::Read(ReadError::Io(_)) | Self::Store(_) | Self::Target(_) => None,
        }
    }

    /// What the import waits for, if it is no [`failure`](Self::failure).
    pub fn waiting(&self) -> Waiting {
        let (what, refusal) = match self {
            Self::Target(problem) => return Waiting::new(WaitReason::Retry, &problem.detail),
            Self::Database(_) => ("The database", None),
            Self::Attachments(error) => ("The target's store of attachments", error.refusal()),
            Self::Store(error) => ("The store of originals", error.refusal()),
            Self::Read(_) => ("The store of originals", None),
        };
        let cause = refusal.unwrap_or("failed while the file was being cut");
        Waiting::new(WaitReason::Retry, format!("{what} {cause}. Trying again."))
    }

    pub fn retry(&self) -> Option<Retry> {
        match self {
            Self::Database(error) => Fault::of(error).retry(),
            Self::Target(_) => None,
            _ => self.failure().is_none().then_some(Retry::Store),
        }
    }
}
