//! What is said of a Parquet file that cannot be read.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use model::{Code, Notice};

use crate::error::quotable;

pub fn damaged(cause: impl Display) -> Notice {
    let message =
        format!("The Parquet file is cut off or damaged ({}). Write it again, and send it.", quotable(cause));
    Notice::new(Code::DamagedParquet, message)
}

/// Calls the library, whose decoders panic on some damage.
pub fn guarded<T>(call: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T, Notice> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|_| damaged("a page cannot be decoded"))?.map_err(damaged)
}
