//! What staging keeps of a chunk, so that one read of the table can tell which of its records are unchanged or new.

/// Of one record, or one stored row.
#[derive(Clone, Copy)]
pub struct Digest {
    pub key: u64,
    /// Of the key and the values.
    pub row: u64,
}

/// Of a chunk's records.
pub struct Digests {
    /// The columns whose values they cover, beside the key's.
    pub columns: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Digests {
    pub const WIDTH: usize = 16;

    pub fn new(columns: Vec<usize>, digests: impl Iterator<Item = Digest>) -> Self {
        let joined =
            digests.map(|Digest { key, row }| (u128::from(key) << 64 | u128::from(row)).to_le_bytes());
        Self { columns, bytes: joined.collect::<Vec<_>>().into_flattened() }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Digest> {
        let joined = self.bytes.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes));
        joined.map(|both| Digest { key: (both >> 64) as u64, row: both as u64 })
    }
}
