//! Giving up on a connection that has gone silent.
//!
//! After a failover that sends no reset, neither an answer nor an error ever comes, and the server's own timeouts
//! went with the server.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

/// Drops the work once nothing has woken it for `limit`. Each answer wakes it, so it may run for any time in all.
pub async fn unless_silent<T>(limit: Duration, work: impl Future<Output = T>) -> sqlx::Result<T> {
    let (mut work, heard) = (pin!(work), watch::Sender::new(Instant::now()));
    let listening = poll_fn(|context| {
        let polled = work.as_mut().poll(context);
        heard.send_replace(Instant::now());
        polled
    });
    // This polls it only when it was woken itself, and not for whatever else its task waits on.
    let mut alone = FuturesUnordered::from_iter([listening]);
    loop {
        let deadline = *heard.borrow() + limit;
        if let Ok(Some(outcome)) = timeout_at(deadline, alone.next()).await {
            return Ok(outcome);
        }
        if heard.borrow().elapsed() >= limit {
            let message = format!("the database has not answered for {} s", limit.as_secs());
            return Err(io::Error::new(io::ErrorKind::TimedOut, message).into());
        }
    }
}
