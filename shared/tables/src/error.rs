//! Why the user's tables could not be read or written.

use model::{Code, Notice};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    /// The import cannot go on.
    #[error(transparent)]
    Import(#[from] Notice),
}

/// Only a journal's pages go to a file.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let message = format!(
            "A consumer could not use its temporary directory: {error}. Make room there, then retry the import."
        );
        Notice::new(Code::TemporaryFile, message).caused_by(error).into()
    }
}
