//! Seeing what an import changes, and taking it back.

mod changes;
mod commands;
