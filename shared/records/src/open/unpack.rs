//! A file's bytes, out of the gzip that may be around them.

use std::io::{self, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;
use model::Code;
use model::limits::Limits;

use crate::error::ReadError;

pub type Input = Box<dyn Read + Send>;

const GZIP: &[u8] = b"\x1f\x8b";
/// Up to this size any ratio is harmless, and a sheet's empty rows reach a high one.
pub const ANY_RATIO_BYTES: u64 = 64 << 20;

/// Its errors turn into the right kind of [`ReadError`] through `From`.
pub enum Unpacked {
    Plain(Input),
    Gzip(Box<Gzip>),
}

impl Unpacked {
    pub fn open(mut input: Input, limits: &Limits) -> Result<Self, ReadError> {
        let mut start = Vec::new();
        input.by_ref().take(GZIP.len() as u64).read_to_end(&mut start)?;
        let is_gzip = start == GZIP;
        let input = Box::new(Cursor::new(start).chain(input));
        if !is_gzip {
            return Ok(Self::Plain(input));
        }
        let decoder = MultiGzDecoder::new(BufReader::with_capacity(64 << 10, Packed { input, bytes: 0 }));
        Ok(Self::Gzip(Box::new(Gzip { decoder, bytes: 0, limits: *limits })))
    }

    /// Reads on while the file expands like a bomb, so that one is refused before any of it is staged.
    pub fn refuse_bomb(self) -> Result<(), ReadError> {
        if let Self::Gzip(mut gzip) = self {
            let mut block = vec![0; 64 << 10];
            while gzip.is_past_ratio() && gzip.read(&mut block)? > 0 {}
        }
        Ok(())
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(input) => input.read(buffer),
            Self::Gzip(gzip) => gzip.read(buffer),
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

pub struct Gzip {
    decoder: MultiGzDecoder<BufReader<Packed>>,
    bytes: u64,
    limits: Limits,
}

impl Gzip {
    fn is_past_ratio(&self) -> bool {
        let reader = self.decoder.get_ref();
        let packed = reader.get_ref().bytes - reader.buffer().len() as u64;
        self.bytes > packed.saturating_mul(self.limits.compression_ratio)
    }
}

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|error| {
            let is_the_stores = error.get_ref().is_some_and(|cause| cause.is::<ReadError>());
            if is_the_stores {
                return error;
            }
            let message =
                format!("The gzip file is cut off or damaged ({error}). Compress it and send it again.");
            io::Error::other(ReadError::File(model::Notice::new(Code::InvalidGzip, message).caused_by(error)))
        })?;
        self.bytes += length as u64;
        if self.bytes > self.limits.decompressed_bytes {
            return Err(io::Error::other(ReadError::decompressed_too_large(&self.limits)));
        }
        if self.bytes > ANY_RATIO_BYTES && self.is_past_ratio() {
            return Err(io::Error::other(ReadError::expands_too_far(&self.limits)));
        }
        Ok(length)
    }
}
