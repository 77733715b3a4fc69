//! Telling what a file is from its start and its name.

use std::path::Path;

use model::options::Format;

use crate::ReadError;

const EXPORT: &str = "Send CSV, NDJSON or a JSON array";
const RESAVE: &str = "Save it as CSV with the encoding UTF-8";

/// How a file starts, what that makes it, and the remedy.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x89PNG", "a PNG picture", EXPORT),
    (b"\xff\xd8\xff", "a JPEG picture", EXPORT),
    (b"GIF87a", "a GIF picture", EXPORT),
    (b"GIF89a", "a GIF picture", EXPORT),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"\x1f\x8b", "compressed with gzip", "Unpack it first"),
    (b"PK\x03\x04", "a workbook or a zip archive", RESAVE),
    (b"\xd0\xcf\x11\xe0", "an old .xls or an encrypted workbook", RESAVE),
    (b"\xff\xfe", "UTF-16 text", RESAVE),
    (b"\xfe\xff", "UTF-16 text", RESAVE),
];

pub fn refuse_binary(start: &[u8]) -> Result<(), ReadError> {
    match SIGNATURES.iter().find(|(signature, ..)| start.starts_with(signature)) {
        Some((_, what, remedy)) => {
            Err(ReadError::file("unsupported_file", format!("The file is {what}. {remedy}.")))
        }
        None => Ok(()),
    }
}

/// The content decides where it is plain, and otherwise the name.
pub fn format(start: &str, filename: Option<&str>) -> Format {
    let extension = filename.and_then(|name| Path::new(name).extension()?.to_str()).map(str::to_lowercase);
    let mut marks = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next(), extension.as_deref()) {
        (Some(b'{'), Some(b'"' | b'}'), _) => Format::Ndjson,
        (Some(b'['), Some(b'{' | b']'), _) => Format::Json,
        (_, _, Some("csv")) => Format::Csv,
        (Some(b'['), _, Some("json")) => Format::Json,
        (_, _, Some("ndjson" | "jsonl" | "json")) | (None | Some(b'{'), ..) => Format::Ndjson,
        _ => Format::Csv,
    }
}
