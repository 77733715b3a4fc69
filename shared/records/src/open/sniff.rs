//! Telling what a file is from its start and its name.

use std::path::Path;

use model::Notice;
use model::options::Format;

use crate::ReadError;

const EXPORT: &str = "Send CSV, an .xlsx workbook, NDJSON or a JSON array";
const RESAVE: &str = "Save it as CSV with the encoding UTF-8";
const REPACK: &str = "Unpack it, and send it plain or compressed once with gzip";

/// How a file starts, what that makes it, and the remedy.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x89PNG", "a PNG picture", EXPORT),
    (b"\xff\xd8\xff", "a JPEG picture", EXPORT),
    (b"GIF87a", "a GIF picture", EXPORT),
    (b"GIF89a", "a GIF picture", EXPORT),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"\x1f\x8b", "compressed twice with gzip", REPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with Zstandard", REPACK),
    (b"\xfd7zXZ", "compressed with xz", REPACK),
    (b"BZh91AY&SY", "compressed with bzip2", REPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", REPACK),
    (b"\xff\xfe\0\0", "UTF-32 text", RESAVE),
    (b"\0\0\xfe\xff", "UTF-32 text", RESAVE),
];

pub fn refuse_binary(start: &[u8]) -> Result<(), ReadError> {
    match SIGNATURES.iter().find(|(signature, ..)| start.starts_with(signature)) {
        Some((_, what, remedy)) => {
            Err(ReadError::file("unsupported_file", format!("The file is {what}. {remedy}.")))
        }
        None => Ok(()),
    }
}

/// UTF-16 with no byte order mark decodes as other encodings too, with a NUL beside each letter.
pub fn refuse_wide(start: &str) -> Result<(), ReadError> {
    let label = match start.as_bytes() {
        [1..=u8::MAX, 0, 1..=u8::MAX, 0, ..] => "utf-16le",
        [0, 1..=u8::MAX, 0, 1..=u8::MAX, ..] => "utf-16be",
        _ => return Ok(()),
    };
    let message = format!(
        "Line 1 has NUL bytes, as UTF-16 has, but no byte order mark, and an encoding is never guessed. \
         Give encoding={label}, or save the file again as UTF-8."
    );
    Err(Notice::new("invalid_encoding", message).offer("encoding", [label]).into())
}

/// The content decides where it is plain, and otherwise the name.
pub fn format(start: &str, filename: Option<&str>) -> Format {
    let name = filename.unwrap_or_default().to_lowercase();
    let extension = Path::new(name.trim_end_matches(".gz")).extension().and_then(|end| end.to_str());
    let mut marks = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next(), extension) {
        (Some(b'{'), Some(b'"' | b'}'), _) => Format::Ndjson,
        (Some(b'['), Some(b'{' | b']'), _) => Format::Json,
        (_, _, Some("csv" | "tsv")) => Format::Csv,
        (Some(b'['), _, Some("json")) => Format::Json,
        (_, _, Some("ndjson" | "jsonl" | "json")) | (None | Some(b'{'), ..) => Format::Ndjson,
        _ => Format::Csv,
    }
}
