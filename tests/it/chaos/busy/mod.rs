//! Upserts, mirrors, removals and undos in tables that an application writes too.
//!
//! No model can say what such tables end up holding. So each value names its file and its row, a trigger records
//! each write, and the verdict is on those writes.

pub mod application;
mod case;
pub mod clients;
pub mod cycle;
pub mod files;
mod trace;
pub mod verdict;

use longshore_tests::Stack;

pub const SCHEMA: &str = include_str!("schema.sql");

pub fn store_targets(stack: &Stack) {
    stack.target("stock", include_str!("stock.toml"));
    stack.target("orders", include_str!("orders.toml"));
}
