//! Random imports of every mode, undone in reverse. At each step the tables must be exactly as they were.
//!
//! `LONGSHORE_UNDO_SEEDS=100..200` tries other seeds.

mod changes;
mod files;
mod flat;
mod related;
mod run;
mod shape;
mod tables;
mod types;
