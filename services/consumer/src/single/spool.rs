//! Holding rejects and results outside a single transaction, which may be rolled back without them.

use std::io::{self, BufReader, BufWriter, Seek};
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 1 << 20;

/// Lists of items, in memory while they are few and then in a temporary file.
pub struct Spool<T> {
    file: BufWriter<SpooledTempFile>,
    items: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn new() -> Self {
        Self { file: BufWriter::new(SpooledTempFile::new(IN_MEMORY)), items: PhantomData }
    }

    pub fn push(&mut self, items: &[T]) -> io::Result<()> {
        if items.is_empty() { Ok(()) } else { Ok(serde_json::to_writer(&mut self.file, items)?) }
    }

    pub fn drain(self) -> io::Result<impl Iterator<Item = io::Result<Vec<T>>>> {
        let mut file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        Ok(serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter().map(|items| Ok(items?)))
    }
}
