//! Keeps each import's original file, and targets' attachments, in a directory or an S3 bucket.

mod attachments;
mod denials;
mod error;
pub mod inbox;
mod keep;
mod object_error;
mod objects;
mod place;
pub mod probe;
mod ranges;
mod root;

use std::sync::Arc;

pub use attachments::CopyError;
pub use error::{KeepError, StoreError};
pub use keep::Kept;
pub use object_error::ObjectError;
pub use objects::bundle;
use place::Place;
use root::Root;

#[derive(Clone)]
pub struct Store(Arc<Place>);

impl Store {
    /// Takes `file:///directory`, which is created if missing, or `s3://bucket/prefix`.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Place::open(Root::parse(url)?)?)))
    }
}

#[cfg(test)]
mod tests;
