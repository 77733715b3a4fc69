//! Why an attempt must be rolled back.

use model::reject::{Code, Reject};

use crate::journal::Gap;
use crate::lookup::{Trouble, Use};
use crate::write::deletion::Halt;

#[derive(Debug)]
pub enum Stop {
    Database(sqlx::Error),
    /// A row changed between being found and being written.
    Raced,
    /// Some record cannot land, for a reason that the database did not raise.
    Unfit(Code, String),
    /// These records cannot land, for such a reason.
    Rejected(Vec<(usize, Reject)>),
    /// These records turned out to be skipped, so the rows created for their names must go.
    Skipped(Vec<usize>),
    /// Each of these records must be written by an attempt of its own.
    Apart(Vec<usize>),
    /// Once the records were written, these names did not lead to the ids that were stored for them.
    Unconfirmed(Vec<(Use, Trouble)>),
    /// Something that it wrote cannot be journaled.
    Gap(Gap),
}

impl From<Gap> for Stop {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Database(error) => Self::Database(error),
            Halt::Raced => Self::Raced,
            Halt::Gap(gap) => Self::Gap(gap),
            Halt::TemporaryFile(error) => Self::Database(error.into()),
        }
    }
}

impl From<sqlx::Error> for Stop {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}
