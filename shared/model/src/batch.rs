//! A chunk's records as typed rows: what staging keeps and a commit writes.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::FromRepr;

use crate::cells::{Cell, Cells};
use crate::deltas::Deltas;
use crate::plan::Plan;
use crate::version;

/// The first version that stores its records' indexes and lines as deltas.
const WITH_DELTAS: u8 = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub records: Vec<Record>,
    /// One for each node of the plan. The root's row n belongs to record n, rejected or not.
    pub nodes: Vec<Rows>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Its place in the file, from 1.
    pub index: u64,
    pub line: Option<u64>,
    pub state: State,
    /// Never staged: it is given as the batch is loaded.
    #[serde(skip)]
    pub standing: Standing,
    /// In a set, the number of its file. It is given likewise.
    #[serde(skip)]
    pub file: Option<u32>,
}

/// What a prescan has shown of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromRepr)]
#[repr(u8)]
pub enum Standing {
    #[default]
    Unknown,
    /// No row had its key.
    New,
    /// Its row held all its values.
    Unchanged,
}

/// What staging made of a record. Version 1 had the first two, as a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    Sound,
    /// Its key's cells are still filled in wherever they could be read.
    Rejected,
    /// The filter left it out. It has no key.
    Skipped,
    /// Rejected, with a part of its key that could not be read and so only looks like NULL.
    Keyless,
}

impl Record {
    pub fn new(index: u64, line: Option<u64>, state: State) -> Self {
        Self { index, line, state, standing: Standing::Unknown, file: None }
    }

    pub fn is_sound(&self) -> bool {
        self.state == State::Sound
    }

    /// Rejects it if it was sound, and says whether it was.
    pub fn reject(&mut self) -> bool {
        let was_sound = self.is_sound();
        if was_sound {
            self.state = State::Rejected;
        }
        was_sound
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    /// For each row, its parent's row. Never falls. Empty for the root.
    pub parents: Vec<u32>,
    /// The parent rows, in rising order, whose record had this array, even an empty one.
    pub given: Vec<u32>,
    /// One for each of the node's slots.
    pub columns: Vec<Cells>,
}

impl Rows {
    pub fn under(&self, parent: usize) -> Range<usize> {
        let start = self.parents.partition_point(|&p| (p as usize) < parent);
        start..start + self.parents[start..].iter().take_while(|&&p| p as usize == parent).count()
    }

    pub fn is_given(&self, parent: usize) -> bool {
        self.given.binary_search(&(parent as u32)).is_ok()
    }

    /// A row's place among its siblings, from 0.
    pub fn position(&self, row: usize) -> usize {
        row - self.parents.partition_point(|&p| p < self.parents[row])
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("a newer release staged the chunk")]
    Newer,
    #[error("the staged chunk is damaged: it is cut off")]
    Incomplete,
    #[error("the staged chunk is damaged: {0}")]
    Damaged(#[from] postcard::Error),
    #[error("the staged chunk is damaged: {0}")]
    Packing(#[from] lz4_flex::block::DecompressError),
}

impl Batch {
    pub fn new(plan: &Plan) -> Self {
        let rows = |columns| Rows { columns: vec![Cells::default(); columns], ..Rows::default() };
        Self { records: Vec::new(), nodes: plan.nodes.iter().map(|node| rows(node.slot_count())).collect() }
    }

    /// Compressing here costs less than the server would spend on storing and logging the difference.
    pub fn encode(&self) -> Result<Vec<u8>, BatchError> {
        let Self { records, nodes } = self;
        let mut records = records.clone();
        apply_to_records(Deltas::Encode, &mut records);
        let room = self.size() + 16 * records.len();
        let bytes = postcard::to_io(&(records, nodes), Vec::with_capacity(room))?;
        let mut packed = lz4_flex::compress_prepend_size(&bytes);
        packed.push(version::BATCH);
        Ok(packed)
    }

    /// Every version is packed like this, which tells a newer batch from one that is cut off.
    pub fn decode(bytes: &[u8]) -> Result<Self, BatchError> {
        let (&version, packed) = bytes.split_last().ok_or(BatchError::Incomplete)?;
        let (size, _) = lz4_flex::block::uncompressed_size(packed)?;
        let unpacked = lz4_flex::decompress_size_prepended(packed)?;
        let mut batch: Self = match version {
            _ if version == 0 || unpacked.len() < size => return Err(BatchError::Incomplete),
            ..=version::BATCH => postcard::from_bytes(&unpacked)?,
            _ => return Err(BatchError::Newer),
        };
        if version >= WITH_DELTAS {
            apply_to_records(Deltas::Decode, &mut batch.records);
        }
        Ok(batch)
    }

    /// The bytes that its values take.
    pub fn size(&self) -> usize {
        self.nodes.iter().flat_map(|rows| &rows.columns).map(|cells| cells.as_bytes().len()).sum()
    }

    pub fn row_count(&self, node: usize) -> usize {
        if node == 0 { self.records.len() } else { self.nodes[node].parents.len() }
    }

    pub fn record_of(&self, plan: &Plan, node: usize, row: usize) -> usize {
        self.row_above(plan, node, row, 0)
    }

    /// The row of the node `above` that a row stands under, or is.
    pub fn row_above(&self, plan: &Plan, node: usize, row: usize, above: usize) -> usize {
        match plan.nodes[node].parent.filter(|_| node != above) {
            Some(parent) => self.row_above(plan, parent, self.nodes[node].parents[row] as usize, above),
            None => row,
        }
    }

    /// Whether a NULL in a row's key is one, and not what is left of a value that could not be read.
    pub fn has_true_nulls(&self, plan: &Plan, node: usize, row: usize) -> bool {
        let state = self.records[self.record_of(plan, node, row)].state;
        state == State::Sound || state == State::Rejected && node == 0
    }

    /// Where a row stands in its record, such as `exercises[2].sets[0]`. Empty for the root.
    pub fn path(&self, plan: &Plan, node: usize, row: usize) -> String {
        let Some(parent) = plan.nodes[node].parent else { return String::new() };
        let rows = &self.nodes[node];
        let above = self.path(plan, parent, rows.parents[row] as usize);
        let dot = if above.is_empty() { "" } else { "." };
        format!("{above}{dot}{}[{}]", plan.nodes[node].field, rows.position(row))
    }

    /// Where a value stands in its record: a root column's name, or such as `exercises[2].sets[0].reps`.
    pub fn place(&self, plan: &Plan, node: usize, row: usize, slot: usize) -> String {
        let (path, own) = (self.path(plan, node, row), &plan.nodes[node]);
        let name = own.slot_name(slot);
        match own.field(slot).and_then(|field| field.from.as_deref()) {
            _ if node == 0 => name.to_owned(),
            Some(".") => path,
            Some(from) => format!("{path}.{}", from.trim_start_matches('/').replace('/', ".")),
            None => format!("{path}.{name}"),
        }
    }

    /// Copies one record of another batch, with all its rows, to the end of this one.
    pub fn append(&mut self, plan: &Plan, other: &Self, record: usize) {
        self.records.push(other.records[record]);
        self.append_row(plan, other, 0, record);
    }

    fn append_row(&mut self, plan: &Plan, other: &Self, node: usize, row: usize) {
        let new_row = self.row_count(node) - 1;
        for (ours, theirs) in self.nodes[node].columns.iter_mut().zip(&other.nodes[node].columns) {
            if theirs.get(row) != Cell::Absent {
                ours.put(new_row, theirs.get(row));
            }
        }
        for child in plan.children(node).filter(|&child| other.nodes[child].is_given(row)) {
            self.nodes[child].given.push(new_row as u32);
            for child_row in other.nodes[child].under(row) {
                self.nodes[child].parents.push(new_row as u32);
                self.append_row(plan, other, child, child_row);
            }
        }
    }
}

fn apply_to_records(deltas: Deltas, records: &mut [Record]) {
    deltas.apply(records.iter_mut().map(|record| &mut record.index));
    deltas.apply(records.iter_mut().filter_map(|record| record.line.as_mut()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_and_lines_come_back_with_deltas_and_without() {
        let places = [(7, Some(9)), (8, None), (9, Some(12)), (2, Some(3))];
        let records = places.map(|(index, line)| Record::new(index, line, State::Sound));
        let batch = Batch { records: records.into(), nodes: vec![Rows::default()] };
        assert_eq!(Batch::decode(&batch.encode().unwrap()).unwrap(), batch);

        let mut earlier = lz4_flex::compress_prepend_size(&postcard::to_stdvec(&batch).unwrap());
        earlier.push(WITH_DELTAS - 1);
        assert_eq!(Batch::decode(&earlier).unwrap(), batch);
    }

    #[test]
    fn only_a_known_version_is_read() {
        let as_version = |version| {
            let mut bytes = Batch::default().encode().unwrap();
            *bytes.last_mut().unwrap() = version;
            Batch::decode(&bytes)
        };
        assert!(as_version(version::BATCH).is_ok());
        assert!(matches!(as_version(version::BATCH + 1), Err(BatchError::Newer)));
        assert!(matches!(as_version(0), Err(BatchError::Incomplete)));
    }
}
