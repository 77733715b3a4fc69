//! How a chunk of text holds its pieces: rows, lines or array elements.
//!
//! Each is copied as it stands. Whatever lay between two becomes one LF for each line break, which keeps the
//! line numbers. Pieces that may share a line also have a separator between them.

use model::chunk::Chunk;

/// The size of a piece, without the line break that ends it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: usize,
    pub breaks: u64,
}

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub line: u64,
}

/// `measure` finds the piece that some bytes start with. Bytes that no cutter wrote give none.
pub fn pieces(
    chunk: &Chunk,
    separator: Option<u8>,
    measure: impl Fn(&[u8]) -> Option<Extent>,
) -> impl Iterator<Item = Piece<'_>> {
    let (mut rest, mut next_line) = (str::from_utf8(&chunk.bytes).unwrap_or_default(), chunk.first_line);
    std::iter::from_fn(move || {
        let gap = rest.bytes().take_while(|&byte| byte == b'\n').count();
        let (text, line) = (&rest[gap..], next_line + gap as u64);
        let Extent { length, breaks } = measure(text.as_bytes())?;
        rest = text.get(length + usize::from(separator.is_some())..).unwrap_or_default();
        next_line = line + breaks;
        (length > 0).then(|| Piece { text: &text[..length], line })
    })
}
