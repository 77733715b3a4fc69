//! Why a step failed.

use model::{Code, Notice};
use postgres::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    /// The import cannot go on.
    #[error(transparent)]
    Import(#[from] Notice),
    #[error("A coordinator could not use its temporary directory: {0}. Make room there, then retry.")]
    TemporaryFile(#[from] std::io::Error),
}

impl Error {
    pub fn fault(&self) -> Fault {
        match self {
            Self::Database(error) => Fault::of(error),
            Self::Import(notice) => Fault::Import(notice.clone()),
            Self::TemporaryFile(_) => Fault::Import(Notice::new(Code::TemporaryFile, self.to_string())),
        }
    }
}
