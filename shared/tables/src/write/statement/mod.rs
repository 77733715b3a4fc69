//! The statements that find and change one table's rows.

mod binary;
mod bytes;
mod copy;
pub mod delete;
pub mod fetch;
pub mod found;
pub mod insert;
pub mod marks;
pub mod matching;
pub mod old_values;
pub mod places;
pub mod probe;
pub mod row_by_row;
pub mod update;
