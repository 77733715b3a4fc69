//! The statements that find and change one table's rows. A `frame` holds the rows that they are given.

mod copy;
pub mod delete;
mod fetch;
pub mod frame;
pub mod insert;
pub mod matching;
pub mod places;
pub mod probe;
pub mod update;
