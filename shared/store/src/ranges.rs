//! Reading objects a range at a time, so that a slow reader holds no request open until it times out.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::{self, BoxStream, StreamExt};
use object_store::path::Path;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use crate::ObjectError;

pub const SMALL_RANGE: u64 = 1 << 20;
/// A request to a bucket costs tens of milliseconds, whatever its size.
const LARGE_RANGE: u64 = 8 << 20;
/// The readers that may have large ranges at once. Each holds up to three.
const LARGE_READERS: usize = 2;

#[derive(Clone)]
pub struct Ranges {
    large: Arc<Semaphore>,
}

impl Ranges {
    pub fn of_bucket() -> Self {
        Self { large: Arc::new(Semaphore::new(LARGE_READERS)) }
    }

    pub fn of_directory() -> Self {
        Self { large: Arc::new(Semaphore::new(0)) }
    }

    /// The next range is on its way while the reader works on this one.
    pub fn read<F>(
        &self,
        spans: Vec<(Path, Range<u64>)>,
        get: impl Fn(Path, Range<u64>) -> F + Send + 'static,
    ) -> BoxStream<'static, Result<Bytes, ObjectError>>
    where
        F: Future<Output = object_store::Result<Bytes>> + Send + 'static,
    {
        let tasks =
            self.cut(spans).map(move |(path, range)| AbortOnDropHandle::new(tokio::spawn(get(path, range))));
        let piece =
            |joined: Result<_, _>| joined.map_err(object_store::Error::from).flatten().map_err(ObjectError);
        stream::iter(tasks).buffered(2).map(piece).boxed()
    }

    /// They start small, as many readers want only the start of a file.
    fn cut(&self, spans: Vec<(Path, Range<u64>)>) -> impl Iterator<Item = (Path, Range<u64>)> + use<> {
        let mut spans = spans.into_iter().filter(|(_, span)| !span.is_empty()).peekable();
        let (large, mut permit, mut passed) = (self.large.clone(), None, 0);
        std::iter::from_fn(move || {
            if permit.is_none() && passed > 2 * SMALL_RANGE {
                permit = large.clone().try_acquire_owned().ok();
            }
            let size = if permit.is_some() { LARGE_RANGE } else { SMALL_RANGE };
            let (path, rest) = spans.peek_mut()?;
            let next = (path.clone(), rest.start..rest.end.min(rest.start + size));
            (rest.start, passed) = (next.1.end, passed + size);
            spans.next_if(|(_, rest)| rest.is_empty());
            Some(next)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn mebibytes(ranges: impl Iterator<Item = (Path, Range<u64>)>) -> Vec<u64> {
        ranges.map(|(_, range)| (range.end - range.start) >> 20).collect()
    }

    fn file() -> Vec<(Path, Range<u64>)> {
        vec![("a".into(), 0..21 << 20), ("b".into(), 0..0), ("c".into(), 1 << 20..4 << 20)]
    }

    #[test]
    fn a_buckets_ranges_grow_for_as_many_readers_as_memory_allows() {
        let ranges = Ranges::of_bucket();
        assert_eq!(mebibytes(ranges.cut(file())), [1, 1, 1, 8, 8, 2, 3]);

        let mut others = [(); LARGE_READERS].map(|()| ranges.cut(file()));
        others.iter_mut().for_each(|other| drop(other.nth(3)));
        assert_eq!(mebibytes(ranges.cut(file())), [1; 24]);
    }

    #[tokio::test]
    async fn one_range_is_asked_for_ahead_of_need() {
        let asked = Arc::new(AtomicUsize::new(0));
        let counter = asked.clone();
        let mut pieces = Ranges::of_bucket().read(file(), move |_, _| {
            counter.fetch_add(1, Ordering::Relaxed);
            std::future::ready(Ok(Bytes::new()))
        });
        pieces.next().await.unwrap().unwrap();
        assert_eq!(asked.load(Ordering::Relaxed), 2);
    }
}
