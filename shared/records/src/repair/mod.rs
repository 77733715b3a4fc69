//! What a reject carries so that it can be fixed and imported again, whatever its original's format.

mod cell;
mod column;
mod entry;
pub mod escape;
mod note;
mod origin;
mod places;

pub use column::Column;
pub use entry::{Entry, RejectRow};
pub use note::{Note, Reading};
pub use origin::{Checksum, Origin, RejectLine};
pub use places::{needs_places, number, require_places, trace};
