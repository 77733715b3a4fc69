//! A file's bytes, out of the zip, gzip or zstd that may be around them.

use std::fs::File;
use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use model::limits::Limits;
use model::{Code, Notice};

use super::archive::Zip;
use super::spooled::{Input, peek, spool};
use crate::error::ReadError;

/// Its errors turn into the right kind of [`ReadError`] through `From`.
pub enum Unpacked {
    Plain(Input),
    /// It had to be copied to tell it from an archive.
    Workbook(File),
    Compressed(Box<Compressed>),
}

impl Unpacked {
    pub fn open(input: Input, limits: &Limits) -> Result<Self, ReadError> {
        let (mut start, mut input) = peek(input)?;
        if Zip::starts(&start) {
            match Zip::open(spool(input)?, limits)? {
                Zip::Workbook(file) => return Ok(Self::Workbook(file)),
                Zip::Archive(archive) => (start, input) = peek(archive.only_file()?)?,
            }
        }
        let packed = |input| BufReader::with_capacity(64 << 10, Packed { input, bytes: 0 });
        let decoder = match start[..] {
            [0x1f, 0x8b, ..] => Decoder::Gzip(Box::new(MultiGzDecoder::new(packed(input)))),
            // The second is a frame to skip, which parallel compressors write first.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                Decoder::Zstd(zstd::Decoder::with_buffer(packed(input))?)
            }
            _ => return Ok(Self::Plain(input)),
        };
        Ok(Self::Compressed(Box::new(Compressed { decoder, bytes: 0, limits: *limits })))
    }

    /// Reads on while the file expands like a bomb, so that one is refused before any of it is staged.
    pub fn refuse_bomb(self) -> Result<(), ReadError> {
        if let Self::Compressed(mut file) = self {
            let mut block = vec![0; 64 << 10];
            while file.is_past_ratio() && file.read(&mut block)? > 0 {}
        }
        Ok(())
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(input) => input.read(buffer),
            Self::Workbook(file) => file.read(buffer),
            Self::Compressed(file) => file.read(buffer),
        }
    }
}

/// Counts the compressed bytes, and marks the store's errors so that they are not taken for damage.
struct Packed {
    input: Input,
    bytes: u64,
}

impl Read for Packed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer).map_err(|e| io::Error::new(e.kind(), ReadError::from(e)))?;
        self.bytes += length as u64;
        Ok(length)
    }
}

enum Decoder {
    Gzip(Box<MultiGzDecoder<BufReader<Packed>>>),
    Zstd(zstd::Decoder<'static, BufReader<Packed>>),
}

pub struct Compressed {
    decoder: Decoder,
    bytes: u64,
    limits: Limits,
}

impl Compressed {
    fn packed_bytes(&self) -> u64 {
        let reader = match &self.decoder {
            Decoder::Gzip(decoder) => decoder.get_ref(),
            Decoder::Zstd(decoder) => decoder.get_ref(),
        };
        reader.get_ref().bytes - reader.buffer().len() as u64
    }

    fn is_past_ratio(&self) -> bool {
        self.bytes > self.packed_bytes().saturating_mul(self.limits.compression_ratio)
    }
}

impl Read for Compressed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (read, name, code) = match &mut self.decoder {
            Decoder::Gzip(decoder) => (decoder.read(buffer), "gzip", Code::InvalidGzip),
            Decoder::Zstd(decoder) => (decoder.read(buffer), "zstd", Code::DamagedArchive),
        };
        let length = read.map_err(|error| {
            let is_the_stores = error.get_ref().is_some_and(|cause| cause.is::<ReadError>());
            if is_the_stores {
                return error;
            }
            let message =
                format!("The {name} file is cut off or damaged ({error}). Compress it and send it again.");
            io::Error::other(ReadError::File(Notice::new(code, message).caused_by(error)))
        })?;
        self.bytes += length as u64;
        ReadError::unless_within(self.bytes, self.packed_bytes(), &self.limits).map_err(io::Error::other)?;
        Ok(length)
    }
}
