//! Other services' requests for imports.

/// A message from `PREFIX.requests`, unchecked. It has no `Debug`, as it holds a token.
pub struct Request {
    pub authorization: Option<String>,
    pub message_id: Option<String>,
    pub correlation_id: Option<String>,
    pub reply_to: Option<String>,
    /// The first of those three that was given, but is missing here.
    pub not_text: Option<NotText>,
    pub body: Vec<u8>,
}

/// A property that is not UTF-8, or holds a NUL.
pub struct NotText {
    pub property: &'static str,
    pub bytes: Vec<u8>,
}

/// The most requests that may be kept somewhere, and the most bytes in their bodies together.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub requests: u32,
    pub bytes: u64,
}

impl Quota {
    /// The most bytes for a request that joins a queue, or `None` if that is full.
    ///
    /// AMQP gives a queue's length but not its size. So the nth request gets an nth of what the first may have, and
    /// 1 + 1/2 + … + 1/n is at most 1 + ln n. Requests only move forward, so this holds however the queue is read.
    pub(crate) fn bytes_behind(self, ahead: u32) -> Option<usize> {
        let first = self.bytes as f64 / (1.0 + f64::from(self.requests).ln());
        (ahead < self.requests).then(|| (first / f64::from(ahead + 1)) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_uses_most_of_its_bytes_and_no_more() {
        for requests in [1, 2, 10_000] {
            let quota = Quota { requests, bytes: 1 << 30 };
            let shares: Vec<_> = (0..).map_while(|ahead| quota.bytes_behind(ahead)).collect();
            assert_eq!(shares.len(), requests as usize);
            assert!((3 << 28..=1 << 30).contains(&shares.iter().sum::<usize>()), "{requests}");
        }
    }
}
