//! Why the user's tables could not be read or written.

use model::Notice;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    TemporaryFile(#[from] std::io::Error),
    /// The import cannot go on.
    #[error(transparent)]
    Import(#[from] Notice),
}
