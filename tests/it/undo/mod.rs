//! Seeing what an import changes, and taking it back.

pub mod asking;
mod attachments;
pub mod changes;
mod commands;
mod once;
mod random;
mod requests;
mod retention;
mod roles;
mod rows;
mod shared_names;
