//! The piece of a journal that is stored as one row, and held in memory at once.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::{Part, Shape, Step};
use crate::deltas::Deltas;
use crate::{batch, version};

/// The first version that stores lines, and the places of rows' records, as deltas.
const WITH_DELTAS: u8 = 3;

/// Holds all the rows of each of its records.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub shapes: Vec<Shape>,
    pub records: Vec<Record>,
    pub steps: Vec<Step>,
}

/// What an undo takes back whole or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Record {
    /// A root row, with its children and with what foreign keys did along with them.
    Root { line: Option<u64> },
    /// A row that a lookup created. It is in no count of records.
    Name,
    /// A root row of a set, which a record of this file wrote.
    OfFile { file: u32, line: Option<u64> },
}

/// A page, ready to be stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed {
    /// The root rows on it.
    pub records: u64,
    /// The names of the columns that have [`Page::old_keys`].
    pub key_columns: Vec<String>,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error("a newer release wrote the journal")]
    Newer,
    #[error("the journal is damaged: {0}")]
    Shapes(#[from] serde_json::Error),
    #[error("the journal is damaged: {0}")]
    Damaged(#[from] postcard::Error),
    #[error("the journal is damaged: {0}")]
    Packing(#[from] lz4_flex::block::DecompressError),
}

impl Packed {
    /// To a temporary file.
    pub fn write(&self, file: &mut impl Write) -> io::Result<()> {
        let bytes = postcard::to_stdvec(self).map_err(io::Error::other)?;
        file.write_all(&(bytes.len() as u64).to_be_bytes())?;
        file.write_all(&bytes)
    }

    pub fn read(file: &mut impl Read) -> io::Result<Self> {
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let mut bytes = vec![0; u64::from_be_bytes(length) as usize];
        file.read_exact(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }
}

impl Record {
    pub fn is_root(self) -> bool {
        self != Self::Name
    }

    pub fn of(record: &batch::Record) -> Self {
        let line = record.line;
        record.file.map_or(Self::Root { line }, |file| Self::OfFile { file, line })
    }

    pub fn line(self) -> Option<u64> {
        if let Self::Root { line } | Self::OfFile { line, .. } = self { line } else { None }
    }

    fn line_mut(&mut self) -> Option<&mut u64> {
        if let Self::Root { line } | Self::OfFile { line, .. } = self { line.as_mut() } else { None }
    }

    pub fn file(self) -> Option<u32> {
        if let Self::OfFile { file, .. } = self { Some(file) } else { None }
    }
}

impl Page {
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.steps.iter().flat_map(|step| &step.parts)
    }

    pub fn root_count(&self) -> u64 {
        self.records.iter().filter(|record| record.is_root()).count() as u64
    }

    /// Each record's index among an undo's records, from that of the first root. A name has the next root's.
    pub fn indexes(&self, first: u64) -> Vec<u64> {
        let index = |next: &mut u64, record: &Record| {
            Some(std::mem::replace(next, *next + u64::from(record.is_root())))
        };
        self.records.iter().scan(first, index).collect()
    }

    /// The bytes that its values take.
    pub fn size(&self) -> usize {
        self.parts().map(Part::size).sum()
    }

    /// The shape's place in `shapes`, where it is added if need be.
    pub fn place_of(&mut self, shape: &Shape) -> usize {
        self.shapes.iter().position(|own| own.is_same(shape)).unwrap_or_else(|| {
            self.shapes.push(shape.clone());
            self.shapes.len() - 1
        })
    }

    /// Adds a step of those of these parts that have rows, if any has.
    pub fn push(&mut self, parts: impl IntoIterator<Item = Part>) {
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            self.steps.push(Step { parts });
        }
    }

    /// Adds the steps of a later page, and those of its records that have rows.
    pub fn append(&mut self, mut later: Self) {
        if later.steps.is_empty() {
            return;
        }
        let shapes: Vec<_> = later.shapes.iter().map(|shape| self.place_of(shape)).collect();
        let mut places = vec![None; later.records.len()];
        later.parts().flat_map(|part| &part.records).for_each(|&record| places[record as usize] = Some(0));
        for (place, &record) in places.iter_mut().zip(&later.records).filter(|(place, _)| place.is_some()) {
            *place = Some(self.records.len() as u32);
            self.records.push(record);
        }
        for part in later.steps.iter_mut().flat_map(|step| &mut step.parts) {
            part.shape = shapes[part.shape];
            part.records.iter_mut().for_each(|record| *record = places[*record as usize].unwrap_or_default());
        }
        self.steps.extend(later.steps);
    }

    /// The shapes are JSON within it, so that the catalog's types can gain fields.
    pub fn pack(mut self) -> Result<Packed, PageError> {
        let (records, key_columns) = (self.root_count(), self.key_columns());
        self.apply_deltas(Deltas::Encode);
        let contents = (serde_json::to_string(&self.shapes)?, &self.records, &self.steps);
        let room = self.size() + contents.0.len() + 16 * self.records.len();
        let mut packed =
            lz4_flex::compress_prepend_size(&postcard::to_io(&contents, Vec::with_capacity(room))?);
        packed.push(version::JOURNAL);
        Ok(Packed { records, key_columns, bytes: packed })
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self, PageError> {
        let (&version, packed) = bytes.split_last().unwrap_or((&0, &[]));
        if version > version::JOURNAL {
            return Err(PageError::Newer);
        }
        let unpacked = lz4_flex::decompress_size_prepended(packed)?;
        let (shapes, records, steps): (&str, _, _) = postcard::from_bytes(&unpacked)?;
        let mut page = Self { shapes: serde_json::from_str(shapes)?, records, steps };
        if version >= WITH_DELTAS {
            page.apply_deltas(Deltas::Decode);
        }
        Ok(page)
    }

    fn apply_deltas(&mut self, deltas: Deltas) {
        deltas.apply(self.records.iter_mut().filter_map(Record::line_mut));
        for part in self.steps.iter_mut().flat_map(|step| &mut step.parts) {
            deltas.apply(&mut part.records);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Action;

    #[test]
    fn lines_and_places_come_back_with_deltas_and_without() {
        let records = vec![
            Record::Root { line: Some(9) },
            Record::Name,
            Record::Root { line: None },
            Record::OfFile { file: 1, line: Some(4) },
        ];
        let part = Part { shape: 0, action: Action::Insert, records: vec![2, 3, 3, 0], columns: Vec::new() };
        let page =
            Page { shapes: Vec::new(), records, steps: vec![Step { parts: vec![part.clone(), part] }] };
        let contents = postcard::to_stdvec(&("[]", &page.records, &page.steps)).unwrap();
        let mut earlier = lz4_flex::compress_prepend_size(&contents);
        earlier.push(WITH_DELTAS - 1);

        for bytes in [page.clone().pack().unwrap().bytes, earlier] {
            let read = Page::unpack(&bytes).unwrap();
            assert_eq!(read.records, page.records);
            assert_eq!(Vec::from_iter(read.parts().map(|part| &part.records)), [&[2, 3, 3, 0]; 2]);
        }
    }
}
