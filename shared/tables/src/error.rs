//! Why the user's tables could not be read or written.

use model::Notice;
use postgres::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    /// The import cannot go on.
    #[error(transparent)]
    Import(#[from] Notice),
}

impl Error {
    pub fn fault(&self) -> Fault {
        match self {
            Self::Import(notice) => Fault::Import(notice.clone()),
            Self::Database(error) => Fault::of(error),
        }
    }
}
