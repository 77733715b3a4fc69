//! A run of whole records, as cut from the original.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// From 0.
    pub number: u32,
    /// The index of its first record, from 1.
    pub first_index: u64,
    /// The physical line on which `bytes` start, from 1.
    pub first_line: u64,
    pub records: u32,
    pub bytes: Vec<u8>,
}
