//! Why a piece of work was not done.

use model::batch::BatchError;
use model::journal::PageError;
use model::{Code, Notice};
use postgres::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    /// The import cannot go on.
    #[error(transparent)]
    Import(#[from] Notice),
    #[error("A consumer could not use its temporary directory: {0}. Make room there, then retry the import.")]
    TemporaryFile(#[from] std::io::Error),
    #[error("A consumer failed: {0}. Retry the import, and report this if it recurs.")]
    Internal(#[source] Box<dyn std::error::Error + Send + Sync>),
    #[error(
        "A newer release of Longshore made this work, so a consumer left it for another. Upgrade the consumers."
    )]
    Newer,
    #[error("The database has lost a staged chunk.")]
    BatchLost,
}

impl Error {
    /// Rolls back work that a cancel has overtaken. The cancel came first, so this never becomes the import's error.
    pub fn stopped() -> Self {
        Notice::new(Code::Stopped, "The import was asked to stop.").into()
    }

    pub fn fault(&self) -> Fault {
        match self {
            Self::Database(error) => Fault::of(error),
            Self::Import(notice) => Fault::Import(notice.clone()),
            Self::TemporaryFile(_) => Fault::Import(Notice::new(Code::TemporaryFile, self.to_string())),
            Self::Internal(_) => Fault::Import(Notice::new(Code::Internal, self.to_string())),
            // Never the import's fault, however often it comes.
            Self::Newer | Self::BatchLost => Fault::Conflict,
        }
    }
}

impl From<tables::Error> for Error {
    fn from(error: tables::Error) -> Self {
        match error {
            tables::Error::Database(error) => error.into(),
            tables::Error::Import(notice) => notice.into(),
        }
    }
}

impl From<PageError> for Error {
    fn from(error: PageError) -> Self {
        if let PageError::Newer = error { Self::Newer } else { Self::Internal(error.into()) }
    }
}

impl From<BatchError> for Error {
    fn from(error: BatchError) -> Self {
        if let BatchError::Newer = error { Self::Newer } else { Self::Internal(error.into()) }
    }
}
