//! From fields to typed rows: a format matches each field with its columns, and hands its value to a [`Stage`].

pub mod added;
mod matcher;
mod stage;

pub use matcher::{Destination, Matcher, Meaning, UNKNOWN_REMEDY, known_names, offer_maps, unknown};
pub use stage::{At, Parsed, Stage};
