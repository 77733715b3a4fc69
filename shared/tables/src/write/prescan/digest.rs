//! Digests that are equal for a record and a stored row if their keys, and then their values, have the same bytes.

use model::catalog::Kind;
use model::cells::Cell;
use model::prescan::Digest;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::staging::push_key_part;
use crate::write::writer::Writer;

pub struct Digester<'a> {
    key_kinds: Vec<&'a Kind>,
    /// Digests of other columns, or of another import, are unlike these.
    seed: u64,
    bytes: Vec<u8>,
    key: Vec<u8>,
}

impl<'a> Digester<'a> {
    pub fn new(writer: Writer<'a>, columns: &[usize]) -> Self {
        let root = writer.plan.root();
        let key_kinds =
            root.staged_key().into_iter().map(|column| &root.table.columns[column].value_type.kind);
        let listed: Vec<_> = columns.iter().flat_map(|&column| (column as u32).to_le_bytes()).collect();
        let seed = xxh3_64_with_seed(&listed, writer.import.as_u64_pair().1);
        Self { key_kinds: key_kinds.collect(), seed, bytes: Vec::new(), key: Vec::new() }
    }

    /// `cells` are the key's, and then the columns'.
    pub fn digest<'c>(&mut self, cells: impl Iterator<Item = Cell<'c>>) -> Digest {
        self.bytes.clear();
        self.key.clear();
        for (place, cell) in cells.enumerate() {
            let value = cell.value().unwrap_or_default();
            let length = match cell {
                Cell::Value(value) => value.len() as i32,
                Cell::Null => -1,
                Cell::Absent => -2,
            };
            self.bytes.extend_from_slice(&length.to_le_bytes());
            self.bytes.extend_from_slice(value);
            if let Some(kind) = self.key_kinds.get(place).filter(|_| length >= 0) {
                push_key_part(&mut self.key, value, kind);
            }
        }
        let row = xxh3_128_with_seed(&self.bytes, self.seed) as u64;
        Digest { key: xxh3_64_with_seed(&self.key, self.seed), row }
    }
}
