//! Finding the records that a later one with the same key supersedes.
//!
//! Staging left a digest of each key. They are hashed into buckets that fit in memory, and each bucket is sorted.

use std::io::{self, BufWriter, Read, Seek, Write};

use ledger::{Entry, Ledger, chunks};
use tempfile::SpooledTempFile;

use crate::error::Error;

const BUCKET_RECORDS: u64 = 500_000;
/// The memory that all buckets may take together before they spill to files.
const IN_MEMORY: usize = 32 << 20;
const CHUNKS_AT_ONCE: u32 = 16;

/// A key's digest, its chunk and its place there, as written to a bucket.
type Key = [u8; 24];

pub async fn find(ledger: &Ledger, entry: &Entry) -> Result<(), Error> {
    let keys_rise = ledger.transact(async |db| chunks::keys_rise(db, entry.id).await).await?;
    if keys_rise {
        return Ok(());
    }
    let count = entry.chunks.unwrap_or_default();
    let mut buckets = Buckets::new(entry.total.unwrap_or_default(), count);
    for first in (0..count).step_by(CHUNKS_AT_ONCE as usize) {
        let staged = ledger
            .transact(async |db| chunks::key_digests(db, entry.id, first..first + CHUNKS_AT_ONCE).await)
            .await?;
        let adding = move || {
            staged.iter().try_for_each(|(chunk, digests)| buckets.add(chunk.unsigned_abs(), digests))?;
            Ok(buckets)
        };
        buckets = blocking(adding).await?;
    }
    let superseded = blocking(|| buckets.superseded()).await?;
    let mut chunks = (0..).zip(superseded).filter(|(_, flags)| !flags.is_empty()).peekable();
    while chunks.peek().is_some() {
        let some: Vec<_> = chunks.by_ref().take(100).collect();
        let noting = ledger.transact(async |db| {
            for (number, flags) in some {
                chunks::supersede(db, entry.id, number, &flags.places()).await?;
            }
            Ok::<_, sqlx::Error>(())
        });
        noting.await?;
    }
    Ok(())
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten()
}

/// A bit for each record of a chunk.
#[derive(Clone, Default)]
struct Flags(Vec<u64>);

impl Flags {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn set(&mut self, place: usize) {
        self.0.resize(self.0.len().max(place / 64 + 1), 0);
        self.0[place / 64] |= 1 << (place % 64);
    }

    fn places(&self) -> Vec<i32> {
        (0..self.0.len() * 64)
            .filter(|place| self.0[place / 64] >> (place % 64) & 1 == 1)
            .map(|place| place as i32)
            .collect()
    }
}

struct Buckets {
    files: Vec<BufWriter<SpooledTempFile>>,
    flags: Vec<Flags>,
}

impl Buckets {
    fn new(records: u64, chunks: u32) -> Self {
        let count = (records / BUCKET_RECORDS + 1).min(256) as usize;
        let room = if records as usize * size_of::<Key>() < IN_MEMORY { IN_MEMORY } else { 0 };
        let files =
            (0..count).map(|_| BufWriter::with_capacity(1 << 16, SpooledTempFile::new(room))).collect();
        Self { files, flags: vec![Flags::default(); chunks as usize] }
    }

    /// A chunk's own repeats are found here, so that one key repeated throughout cannot swell a bucket.
    fn add(&mut self, chunk: u32, digests: &[u8]) -> io::Result<()> {
        let keyed = (0u32..).zip(digests.as_chunks::<16>().0).filter(|(_, digest)| **digest != [0; 16]);
        let mut keys: Vec<_> =
            keyed.map(|(place, digest)| (u128::from_be_bytes(*digest), chunk, place)).collect();
        self.keep_last(&mut keys);
        for (digest, chunk, place) in keys {
            // Mixed, because an integer key is its own digest.
            let bucket = (((digest as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize
                * self.files.len())
                >> 32;
            let mut key: Key = [0; 24];
            key[..16].copy_from_slice(&digest.to_be_bytes());
            key[16..].copy_from_slice(&(u64::from(chunk) << 32 | u64::from(place)).to_be_bytes());
            self.files[bucket].write_all(&key)?;
        }
        Ok(())
    }

    fn keep_last(&mut self, keys: &mut Vec<(u128, u32, u32)>) {
        // The stable sort merges runs that are already in order, as each chunk's keys are in a bucket.
        keys.sort();
        keys.dedup_by(|later, earlier| {
            let repeats = later.0 == earlier.0;
            if repeats {
                self.flags[earlier.1 as usize].set(earlier.2 as usize);
                *earlier = *later;
            }
            repeats
        });
    }

    fn superseded(mut self) -> io::Result<Vec<Flags>> {
        for bucket in std::mem::take(&mut self.files) {
            let (mut file, mut bytes) =
                (bucket.into_inner().map_err(io::IntoInnerError::into_error)?, Vec::new());
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            drop(file);
            let key = |key: &Key| {
                let (digest, place) = (
                    std::array::from_fn(|n| key[n]),
                    u64::from_be_bytes(std::array::from_fn(|n| key[16 + n])),
                );
                (u128::from_be_bytes(digest), (place >> 32) as u32, place as u32)
            };
            let mut keys = bytes.as_chunks().0.iter().map(key).collect();
            drop(bytes);
            self.keep_last(&mut keys);
        }
        Ok(self.flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_each_key_stays_whatever_bucket_it_falls_in() {
        let digests = |keys: &[u8]| keys.iter().flat_map(|&key| [key; 16]).collect::<Vec<_>>();
        let mut buckets = Buckets::new(10 * BUCKET_RECORDS, 3);
        buckets.add(2, &digests(&[250, 0])).unwrap();
        buckets.add(0, &digests(&[1, 250, 1, 0, 90])).unwrap();
        buckets.add(1, &digests(&[250, 1, 7])).unwrap();
        let places: Vec<_> = buckets.superseded().unwrap().iter().map(Flags::places).collect();
        assert_eq!(places, [vec![0, 1, 2], vec![0], vec![]]);
    }
}
