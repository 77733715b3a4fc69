//! Deleting rows, with all that goes along with them: counting it, and putting it on a page of the journal.
//!
//! No statement reports what foreign keys and triggers do. So the rows within a delete's `reach` are read and locked
//! beforehand, by a `capture`, and what has become of them afterwards is what the delete did.

mod batches;
pub mod bulk;
mod capture;
mod outcome;
mod reach;

pub use self::capture::{Capture, Halt};
pub use self::reach::Reach;
