//! A file's bytes as UTF-8 text, seen through a window that moves forward.

use std::fs::File;
use std::io::{Read, Seek};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use model::limits::Limits;
use model::options::Options;

use super::sniff;
use super::spooled::{Input, spool};
use super::unpack::Unpacked;
use crate::error::ReadError;

/// Old DOS and Windows programs end a file with this.
const CTRL_Z: char = '\u{1a}';
const BLOCK: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Beyond {
    More,
    End,
    Undecodable,
}

pub struct TextWindow {
    pub limits: Limits,
    input: Unpacked,
    decoder: Decoder,
    /// The last block, as read and as decoded.
    bytes: Vec<u8>,
    decoded: String,
    text: String,
    start: usize,
    line: u64,
    beyond: Beyond,
}

impl TextWindow {
    pub fn open(input: Input, options: &Options, limits: &Limits) -> Result<Self, ReadError> {
        let named = options.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
        // The decoder follows a byte order mark, if there is one.
        let decoder = named.unwrap_or(UTF_8).new_decoder();
        let mut window = Self::new(Unpacked::open(input, limits)?, decoder, *limits)?;
        sniff::refuse_binary(&window.bytes)?;
        sniff::refuse_wide(&window.text)?;
        // A program that took the mark for text writes a second one.
        window.start = window.text.len() - window.text.trim_start_matches('\u{feff}').len();
        Ok(window)
    }

    /// For text of Longshore's own making.
    pub fn of_text(input: Input, limits: Limits) -> Result<Self, ReadError> {
        Self::new(Unpacked::Plain(input), UTF_8.new_decoder_without_bom_handling(), limits)
    }

    fn new(input: Unpacked, decoder: Decoder, limits: Limits) -> Result<Self, ReadError> {
        let mut window = Self {
            limits,
            input,
            decoder,
            bytes: Vec::with_capacity(BLOCK),
            decoded: "\0".repeat(BLOCK),
            text: String::new(),
            start: 0,
            line: 1,
            beyond: Beyond::More,
        };
        window.read_block()?;
        Ok(window)
    }

    /// The start of a file that has just been opened.
    pub fn first_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// All of a file that has just been opened.
    pub fn into_bytes(self) -> impl Read {
        std::io::Cursor::new(self.bytes).chain(self.input)
    }

    /// As `into_bytes`, in a temporary file, for a format that must seek.
    pub fn into_file(self) -> std::io::Result<File> {
        match self.input {
            Unpacked::Workbook(mut file) => file.rewind().map(|()| file),
            _ => spool(self.into_bytes()),
        }
    }

    pub fn encoding(&self) -> &'static str {
        self.decoder.encoding().name()
    }

    pub fn refuse_bomb(self) -> Result<(), ReadError> {
        self.input.refuse_bomb()
    }

    /// The text in the window.
    pub fn rest(&self) -> &str {
        &self.text[self.start..]
    }

    /// The physical line on which the window starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn reaches_end(&self) -> bool {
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
            let complete = run < rest.len() || self.reaches_end();
            // The other half of a CRLF may be beyond the window.
            let run = run - usize::from(!complete && rest.ends_with(b"\r"));
            self.advance(run, line_breaks(&rest[..run]));
            if complete {
                return Ok(());
            }
            self.widen()?;
        }
    }

    /// Moves to the start of a physical line, whatever quotes come before it, or to the end of the file.
    pub fn skip_to_line(&mut self, line: u64) -> Result<(), ReadError> {
        while self.line < line {
            let rest = self.rest().as_bytes();
            let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            if end + 1 >= rest.len() && !self.reaches_end() {
                self.advance(end, 0);
                self.widen()?;
            } else if end == rest.len() {
                self.advance(end, 0);
                break;
            } else {
                self.advance(end + 1 + usize::from(rest[end..].starts_with(b"\r\n")), 1);
            }
        }
        Ok(())
    }

    /// Doubles the window, so that scanning a long record afresh each time stays linear.
    pub fn widen(&mut self) -> Result<(), ReadError> {
        if self.beyond == Beyond::Undecodable {
            let line = self.line + line_breaks(self.rest().as_bytes());
            return Err(ReadError::undecodable(line, self.encoding()));
        }
        self.fill(2 * self.rest().len() + 1)
    }

    /// Widens the window to at least `length`, or as far as there is text.
    pub fn fill(&mut self, length: usize) -> Result<(), ReadError> {
        self.text.drain(..self.start);
        self.start = 0;
        while self.text.len() < length && self.beyond == Beyond::More {
            self.read_block()?;
        }
        Ok(())
    }

    fn read_block(&mut self) -> Result<(), ReadError> {
        self.bytes.clear();
        let is_last = self.input.by_ref().take(BLOCK as u64).read_to_end(&mut self.bytes)? < BLOCK;
        let mut bytes = &self.bytes[..];
        self.beyond = loop {
            let (result, read, written) =
                self.decoder.decode_to_str_without_replacement(bytes, &mut self.decoded, is_last);
            self.text.push_str(&self.decoded[..written]);
            bytes = &bytes[read..];
            match result {
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => break Beyond::Undecodable,
                DecoderResult::InputEmpty if is_last => break Beyond::End,
                DecoderResult::InputEmpty => break Beyond::More,
            }
        };
        if self.reaches_end()
            && let Some(before) = self.text.trim_end_matches(['\n', '\r']).strip_suffix(CTRL_Z)
        {
            self.text.truncate(before.trim_end_matches(CTRL_Z).len());
        }
        Ok(())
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
