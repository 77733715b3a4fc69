//! What a reject carries so that it can be fixed and imported again, whatever its original's format.

mod cell;
pub mod escape;
mod note;
mod origin;
mod places;

pub use cell::{Column, Entry, RejectRow};
pub use note::{Note, Reading};
pub use origin::{Checksum, Origin, RejectLine};
pub use places::{number, require_places};
