//! A file's bytes as UTF-8 text, seen through a window that moves forward.

use std::io::Read;

use crate::{Input, ReadError, sniff};

const BLOCK: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    More,
    End,
    Undecodable,
}

pub struct Source {
    input: Input,
    /// Read, but not yet decoded.
    bytes: Vec<u8>,
    text: String,
    start: usize,
    line: u64,
    beyond: Beyond,
}

impl Source {
    pub fn open(input: Input) -> Result<Self, ReadError> {
        let (bytes, text) = (Vec::new(), String::new());
        let mut source = Self { input, bytes, text, start: 0, line: 1, beyond: Beyond::More };
        source.read()?;
        sniff::refuse_binary(&source.bytes)?;
        source.decode();
        if source.text.starts_with('\u{feff}') {
            source.start = '\u{feff}'.len_utf8();
        }
        Ok(source)
    }

    /// The text in the window.
    pub fn rest(&self) -> &str {
        &self.text[self.start..]
    }

    /// The physical line on which the window starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the window reaches the end of the file.
    pub fn is_whole(&self) -> bool {
        self.beyond == Beyond::End
    }

    pub fn advance(&mut self, length: usize, breaks: u64) {
        self.start += length;
        self.line += breaks;
    }

    /// Moves past a run of ASCII characters. The window is then empty only at the end of the file.
    pub fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Result<(), ReadError> {
        loop {
            let rest = self.rest().as_bytes();
            let run = rest.iter().take_while(|&&byte| skipped(byte)).count();
            let complete = run < rest.len() || self.is_whole();
            // The other half of a CRLF may be beyond the window.
            let run = run - usize::from(!complete && rest.ends_with(b"\r"));
            self.advance(run, line_breaks(&rest[..run]));
            if complete {
                return Ok(());
            }
            self.widen()?;
        }
    }

    /// Doubles the window, so that scanning a long record afresh each time stays linear.
    pub fn widen(&mut self) -> Result<(), ReadError> {
        if self.beyond == Beyond::Undecodable {
            let line = self.line + line_breaks(self.rest().as_bytes());
            let message = format!(
                "Line {line} has bytes that are not UTF-8, and an encoding is never guessed. \
                 Save the file with the encoding UTF-8."
            );
            return Err(ReadError::file("invalid_encoding", message));
        }
        self.text.drain(..self.start);
        self.start = 0;
        self.read()?;
        self.decode();
        Ok(())
    }

    fn read(&mut self) -> Result<(), ReadError> {
        let wanted = self.text.len().max(BLOCK);
        self.bytes.reserve(wanted);
        if self.input.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted {
            self.beyond = Beyond::End;
        }
        Ok(())
    }

    fn decode(&mut self) {
        let text = str::from_utf8(&self.bytes).unwrap_or_else(|error| {
            if error.error_len().is_some() || self.beyond == Beyond::End {
                self.beyond = Beyond::Undecodable;
            }
            str::from_utf8(&self.bytes[..error.valid_up_to()]).unwrap_or_default()
        });
        self.text.push_str(text);
        self.bytes.drain(..text.len());
    }
}

pub fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Counts each LF, CRLF and CR.
pub fn line_breaks(bytes: &[u8]) -> u64 {
    if bytes == b"\n" {
        return 1;
    }
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}
