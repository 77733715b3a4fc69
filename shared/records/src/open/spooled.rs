//! A file's bytes as they come, and in a temporary file for what must seek.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

pub type Input = Box<dyn Read + Send>;

/// The first bytes, which tell what kind of file it is, and all of it again.
pub fn peek(mut input: Input) -> io::Result<(Vec<u8>, Input)> {
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

pub fn spool(mut input: impl Read) -> io::Result<File> {
    let mut file = BufWriter::with_capacity(256 << 10, tempfile::tempfile()?);
    io::copy(&mut input, &mut file)?;
    let mut file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.rewind().map(|()| file)
}

/// A temporary file that many can read, as each clone has its own position.
#[derive(Clone)]
pub struct Spooled {
    file: Arc<File>,
    position: u64,
}

impl From<File> for Spooled {
    fn from(file: File) -> Self {
        Self { file: Arc::new(file), position: 0 }
    }
}

impl Read for Spooled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(buffer, self.position).inspect(|&length| self.position += length as u64)
    }
}

impl Seek for Spooled {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.file.metadata()?.len().checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
