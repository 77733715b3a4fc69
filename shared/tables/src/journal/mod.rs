//! The journal's dealings with the user's tables.

pub mod show;
