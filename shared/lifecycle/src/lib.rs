//! How a process backs off, stops and is made to fail in tests.

mod backoff;
mod failpoint;

use std::error::Error;

pub use backoff::Backoff;
pub use failpoint::failpoint;

/// Cancelled when the process should take no more work.
pub type Shutdown = tokio_util::sync::CancellationToken;

/// An error and its causes, on one line. A cause that the line already quotes is not said twice.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string) {
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}
