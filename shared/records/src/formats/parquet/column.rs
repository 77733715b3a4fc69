//! One of the file's own columns within a row group, decoded a batch of records at a time.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
    Int96Type,
};
use parquet::errors::Result;

use super::leaf::Stored;

/// A reader, and the values of its batch that are not NULL.
struct Typed<T: DataType>(Box<ColumnReaderImpl<T>>, Vec<T::T>);

enum Values {
    Bool(Typed<BoolType>),
    Int32(Typed<Int32Type>),
    Int64(Typed<Int64Type>),
    Int96(Typed<Int96Type>),
    Float(Typed<FloatType>),
    Double(Typed<DoubleType>),
    Bytes(Typed<ByteArrayType>),
    Fixed(Typed<FixedLenByteArrayType>),
}

#[derive(Default)]
struct Levels {
    /// Each is empty where the schema allows only 0.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

pub struct Column {
    values: Values,
    levels: Levels,
    next_level: usize,
    next_value: usize,
}

impl<T: DataType> Typed<T> {
    fn new(reader: ColumnReaderImpl<T>) -> Self {
        Self(Box::new(reader), Vec::new())
    }

    fn read(&mut self, records: usize, Levels { definitions, repetitions }: &mut Levels) -> Result<usize> {
        self.1.clear();
        definitions.clear();
        repetitions.clear();
        Ok(self.0.read_records(records, Some(definitions), Some(repetitions), &mut self.1)?.0)
    }
}

impl Column {
    pub fn new(reader: ColumnReader) -> Self {
        let values = match reader {
            ColumnReader::BoolColumnReader(reader) => Values::Bool(Typed::new(reader)),
            ColumnReader::Int32ColumnReader(reader) => Values::Int32(Typed::new(reader)),
            ColumnReader::Int64ColumnReader(reader) => Values::Int64(Typed::new(reader)),
            ColumnReader::Int96ColumnReader(reader) => Values::Int96(Typed::new(reader)),
            ColumnReader::FloatColumnReader(reader) => Values::Float(Typed::new(reader)),
            ColumnReader::DoubleColumnReader(reader) => Values::Double(Typed::new(reader)),
            ColumnReader::ByteArrayColumnReader(reader) => Values::Bytes(Typed::new(reader)),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => Values::Fixed(Typed::new(reader)),
        };
        Self { values, levels: Levels::default(), next_level: 0, next_value: 0 }
    }

    /// Turns to the next batch, and says how many records that has.
    pub fn read(&mut self, records: usize) -> Result<usize> {
        (self.next_level, self.next_value) = (0, 0);
        match &mut self.values {
            Values::Bool(typed) => typed.read(records, &mut self.levels),
            Values::Int32(typed) => typed.read(records, &mut self.levels),
            Values::Int64(typed) => typed.read(records, &mut self.levels),
            Values::Int96(typed) => typed.read(records, &mut self.levels),
            Values::Float(typed) => typed.read(records, &mut self.levels),
            Values::Double(typed) => typed.read(records, &mut self.levels),
            Values::Bytes(typed) => typed.read(records, &mut self.levels),
            Values::Fixed(typed) => typed.read(records, &mut self.levels),
        }
    }

    #[inline]
    pub fn definition(&self) -> i16 {
        self.levels.definitions.get(self.next_level).copied().unwrap_or(0)
    }

    pub fn repetition(&self) -> i16 {
        self.levels.repetitions.get(self.next_level).copied().unwrap_or(0)
    }

    /// Passes the place of a NULL, or of an empty list.
    #[inline]
    pub fn pass(&mut self) {
        self.next_level += 1;
    }

    /// None if the levels promise more values than there are.
    #[inline]
    pub fn take(&mut self) -> Option<Stored<'_>> {
        let at = self.next_value;
        (self.next_level, self.next_value) = (self.next_level + 1, at + 1);
        Some(match &self.values {
            Values::Bool(Typed(_, values)) => Stored::Bool(*values.get(at)?),
            Values::Int32(Typed(_, values)) => Stored::Int32(*values.get(at)?),
            Values::Int64(Typed(_, values)) => Stored::Int64(*values.get(at)?),
            Values::Int96(Typed(_, values)) => Stored::Int96(values.get(at)?.data().try_into().ok()?),
            Values::Float(Typed(_, values)) => Stored::Float(*values.get(at)?),
            Values::Double(Typed(_, values)) => Stored::Double(*values.get(at)?),
            Values::Bytes(Typed(_, values)) => Stored::Bytes(values.get(at)?.data()),
            Values::Fixed(Typed(_, values)) => Stored::Bytes(values.get(at)?.data()),
        })
    }
}
