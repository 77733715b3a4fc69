//! Telling a bucket's passing denial from a lasting one, where no other object can be compared.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use object_store::path::Path;

/// A changed policy or a new key takes some seconds to reach all of S3.
pub const PATIENCE: Duration = Duration::from_secs(15);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);

/// When each object was first denied, for a caller that comes back instead of waiting.
#[derive(Default)]
pub struct Denials(Mutex<HashMap<Path, Instant>>);

impl Denials {
    /// Notes a denial.
    pub fn has_lasted(&self, path: &Path, now: Instant) -> bool {
        let mut firsts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        firsts.retain(|_, first| now - *first < FORGOTTEN_AFTER);
        now - *firsts.entry(path.clone()).or_insert(now) >= PATIENCE
    }

    pub fn forget(&self, path: &Path) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(path);
    }
}
