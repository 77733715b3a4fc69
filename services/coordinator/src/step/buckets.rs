//! Finding the records that another with the same key supersedes: the one of the highest rank, and then the last.
//!
//! Staging left a digest of each key. They are hashed into buckets that fit in memory, and each bucket is searched in turn.

use std::collections::hash_map::Entry;
use std::io::{self, BufWriter, Read, Seek, Write};

use foldhash::{HashMap, HashMapExt};
use ledger::chunks::Keys;
use tempfile::SpooledTempFile;

/// A key's digest, its chunk and its place there, as written to a bucket before its rank.
const KEY_BYTES: usize = 24;
const BUCKET_BYTES: u64 = 100_000 * KEY_BYTES as u64;
/// The memory that all buckets may take together before they spill to files.
const IN_MEMORY: usize = 32 << 20;

/// Without `newer` it is `()`, which takes neither room nor time.
trait Rank<'a>: Copy + Ord {
    /// Takes it from the front of these bytes.
    fn read(bytes: &mut &'a [u8]) -> Option<Self>;
    fn write(self, to: &mut impl Write) -> io::Result<()>;
}

impl Rank<'_> for () {
    fn read(_: &mut &[u8]) -> Option<()> {
        Some(())
    }

    fn write(self, _: &mut impl Write) -> io::Result<()> {
        Ok(())
    }
}

impl<'a> Rank<'a> for &'a [u8] {
    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let length = u32::from_be_bytes(take(bytes)?);
        bytes.split_off(..length as usize)
    }

    fn write(self, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&(self.len() as u32).to_be_bytes())?;
        to.write_all(self)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// Of those with one digest, the last in this order wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<R> {
    digest: u128,
    rank: R,
    chunk: u32,
    place: u32,
}

impl<'a, R: Rank<'a>> Key<R> {
    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let digest = u128::from_be_bytes(take(bytes)?);
        let (chunk, place) = (u32::from_be_bytes(take(bytes)?), u32::from_be_bytes(take(bytes)?));
        Some(Self { digest, rank: R::read(bytes)?, chunk, place })
    }

    fn write(self, to: &mut impl Write) -> io::Result<()> {
        to.write_all(&self.digest.to_be_bytes())?;
        to.write_all(&(u64::from(self.chunk) << 32 | u64::from(self.place)).to_be_bytes())?;
        self.rank.write(to)
    }
}

/// A bit for each record of a chunk.
#[derive(Clone, Default)]
pub struct Flags(Vec<u64>);

impl Flags {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn set(&mut self, place: usize) {
        self.0.resize(self.0.len().max(place / 64 + 1), 0);
        self.0[place / 64] |= 1 << (place % 64);
    }

    pub fn places(&self) -> Vec<i32> {
        (0..self.0.len() * 64)
            .filter(|place| self.0[place / 64] >> (place % 64) & 1 == 1)
            .map(|place| place as i32)
            .collect()
    }
}

pub struct Buckets {
    files: Vec<BufWriter<SpooledTempFile>>,
    flags: Vec<Flags>,
    is_ranked: bool,
}

impl Buckets {
    pub fn new(records: u64, chunks: u32, rank_bytes: Option<u64>) -> Self {
        let bytes = records * KEY_BYTES as u64 + rank_bytes.unwrap_or_default();
        let count = (bytes / BUCKET_BYTES + 1).min(256) as usize;
        let room = if bytes < IN_MEMORY as u64 { IN_MEMORY } else { 0 };
        let files =
            (0..count).map(|_| BufWriter::with_capacity(1 << 16, SpooledTempFile::new(room))).collect();
        Self { files, flags: vec![Flags::default(); chunks as usize], is_ranked: rank_bytes.is_some() }
    }

    pub fn add(&mut self, keys: &Keys) -> io::Result<()> {
        if self.is_ranked { self.add_by::<&[u8]>(keys) } else { self.add_by::<()>(keys) }
    }

    /// A chunk's own repeats are found here, so that one key repeated throughout cannot swell a bucket.
    fn add_by<'a, R: Rank<'a>>(&mut self, staged: &'a Keys) -> io::Result<()> {
        let (mut ranks, mut keys) = (&staged.ranks[..], Vec::with_capacity(staged.digests.len() / 16));
        for (place, digest) in (0..).zip(staged.digests.as_chunks().0) {
            let rank = R::read(&mut ranks).ok_or_else(|| io::Error::other("a chunk's ranks are cut off"))?;
            if *digest != [0; 16] {
                keys.push(Key { digest: u128::from_be_bytes(*digest), rank, chunk: staged.chunk, place });
            }
        }
        self.keep_winners(&mut keys);
        for key in keys {
            // Mixed, because an integer key is its own digest.
            let mixed = ((key.digest as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
            let bucket = (mixed * self.files.len()) >> 32;
            key.write(&mut self.files[bucket])?;
        }
        Ok(())
    }

    fn keep_winners<R: Copy + Ord>(&mut self, keys: &mut Vec<Key<R>>) {
        let mut winners = HashMap::with_capacity(keys.len());
        let mut kept = 0;
        for at in 0..keys.len() {
            let key = keys[at];
            match winners.entry(key.digest.to_ne_bytes()) {
                Entry::Vacant(entry) => {
                    keys[*entry.insert(kept as u32) as usize] = key;
                    kept += 1;
                }
                Entry::Occupied(entry) => {
                    let winner = &mut keys[*entry.get() as usize];
                    let loser = key.min(*winner);
                    *winner = key.max(*winner);
                    self.flags[loser.chunk as usize].set(loser.place as usize);
                }
            }
        }
        keys.truncate(kept);
    }

    pub fn superseded(mut self) -> io::Result<Vec<Flags>> {
        for bucket in std::mem::take(&mut self.files) {
            let (mut file, mut bytes) =
                (bucket.into_inner().map_err(io::IntoInnerError::into_error)?, Vec::new());
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            drop(file);
            if self.is_ranked {
                self.keep_winners(&mut read_keys::<&[u8]>(&bytes));
            } else {
                let mut keys = read_keys::<()>(&bytes);
                drop(bytes);
                self.keep_winners(&mut keys);
            }
        }
        Ok(self.flags)
    }
}

fn read_keys<'a, R: Rank<'a>>(mut bytes: &'a [u8]) -> Vec<Key<R>> {
    let mut keys = Vec::with_capacity(bytes.len() / KEY_BYTES);
    keys.extend(std::iter::from_fn(|| Key::read(&mut bytes)));
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each chunk is its number, a byte for each key, and each rank.
    fn superseded(chunks: [(u32, &[u8], &[&str]); 3], rank_bytes: Option<u64>) -> Vec<Vec<i32>> {
        let mut buckets = Buckets::new(5_000_000, 3, rank_bytes);
        for (chunk, keys, texts) in chunks {
            let mut ranks = Vec::new();
            texts.iter().for_each(|text| Rank::write(text.as_bytes(), &mut ranks).unwrap());
            let digests = keys.iter().flat_map(|&key| [key; 16]).collect();
            buckets.add(&Keys { chunk, digests, ranks }).unwrap();
        }
        buckets.superseded().unwrap().iter().map(Flags::places).collect()
    }

    #[test]
    fn the_last_of_each_key_stays_whatever_bucket_it_falls_in() {
        let places =
            superseded([(2, &[250, 0], &[]), (0, &[1, 250, 1, 0, 90], &[]), (1, &[250, 1, 7], &[])], None);
        assert_eq!(places, [vec![0, 1, 2], vec![0], vec![]]);
    }

    #[test]
    fn the_highest_rank_comes_before_the_last() {
        let places = superseded(
            [(2, &[250, 1], &["", "a"]), (0, &[0, 1, 1, 250], &["z", "ab", "a", "b"]), (1, &[250], &["b"])],
            Some(1),
        );
        assert_eq!(places, [vec![2, 3], vec![], vec![0, 1]]);
    }
}
