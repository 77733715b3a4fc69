//! From fields to typed rows: a format matches each field with its columns, and hands its value to a [`Stage`].

pub mod added;
mod matcher;
mod parsed;
pub mod slots;
mod stage;
mod unknown;

pub use matcher::{Destination, Matcher, Meaning, known_names};
pub use parsed::Parsed;
pub use stage::{At, Stage};
pub use unknown::{UNKNOWN_REMEDY, offer_maps, unknown};
