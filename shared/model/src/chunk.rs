//! A run of whole records, as cut from the original.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chunk {
    /// From 0, through all of an import's files.
    pub number: u32,
    /// The number of its file, which is 0 unless the import is a set.
    pub file: u32,
    /// The index of its first record in its file, from 1.
    pub first_index: u64,
    /// The physical line on which `bytes` start, from 1.
    pub first_line: u64,
    pub records: u32,
    pub bytes: Vec<u8>,
}
