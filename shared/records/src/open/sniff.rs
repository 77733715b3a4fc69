//! Refusing what cannot be imported, by how it starts.

use model::{Code, Notice};

use crate::error::ReadError;

const EXPORT: &str = "Send CSV, an .xlsx workbook, NDJSON, a JSON array or Parquet";
const RESAVE: &str = "Save it as CSV with the encoding UTF-8";
const REPACK: &str = "Unpack it, and send it plain, in a zip, or compressed once with gzip or zstd";

/// How a file starts, what that makes it, and the remedy.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x89PNG", "a PNG picture", EXPORT),
    (b"\xff\xd8\xff", "a JPEG picture", EXPORT),
    (b"GIF87a", "a GIF picture", EXPORT),
    (b"GIF89a", "a GIF picture", EXPORT),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"PARE\x15", "an encrypted Parquet file", "Write it again without encryption"),
    (b"ARROW1\0", "an Arrow or Feather file", EXPORT),
    (b"SQLite format 3\0", "an SQLite database", EXPORT),
    (b"\x1f\x8b", "compressed twice with gzip", REPACK),
    (b"\x28\xb5\x2f\xfd", "compressed twice, once with zstd", REPACK),
    (b"\xfd7zXZ", "compressed with xz", REPACK),
    (b"BZh91AY&SY", "compressed with bzip2", REPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", REPACK),
    (b"Rar!\x1a\x07", "a RAR archive", REPACK),
    (b"\xff\xfe\0\0", "UTF-32 text", RESAVE),
    (b"\0\0\xfe\xff", "UTF-32 text", RESAVE),
];

pub fn refuse_binary(start: &[u8]) -> Result<(), ReadError> {
    if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) && start[..257].contains(&0) {
        return Err(ReadError::file(Code::UnsupportedFile, format!("The file is a tar archive. {REPACK}.")));
    }
    match SIGNATURES.iter().find(|(signature, ..)| start.starts_with(signature)) {
        Some((_, what, remedy)) => {
            Err(ReadError::file(Code::UnsupportedFile, format!("The file is {what}. {remedy}.")))
        }
        None => Ok(()),
    }
}

/// Text that is no table of ours, though export buttons save it as `.xls` and spreadsheets open it.
pub fn refuse_markup(start: &str) -> Result<(), ReadError> {
    const HTML_TAGS: [&str; 9] =
        ["!doctype html", "html", "head", "meta", "style", "body", "div", "table", "script"];
    let start = start.trim_start().to_ascii_lowercase();
    let has_tag =
        |tag: &&str| [">", " ", "\n", "\r"].iter().any(|end| start.contains(&format!("<{tag}{end}")));
    let (first, second) = (start.lines().next().unwrap_or_default(), start.lines().nth(1));
    // A header may be `<ticker>,<date>`.
    let body = below_titles(&start);
    let after_tag =
        body.strip_prefix('<').and_then(|rest| rest.split_once('>')).map(|(_, after)| after.trim_start());
    let is_markup =
        ["<?xml", "<!doctype", "<html", "<style"].iter().any(|opening| start.starts_with(opening))
            || (after_tag.is_some_and(|after| after.starts_with('<')) && body.contains("</"));
    // A header may also be `ID;PRICE`.
    let is_sylk_cell = |line: &str| {
        let place = line.strip_prefix("c;").and_then(|rest| rest.strip_prefix(['x', 'y']));
        place.is_some_and(|place| place.starts_with(|c: char| c.is_ascii_digit()) && place.contains(";k"))
            || line.starts_with("c;k\"")
    };
    let what = if is_markup && start.contains("<workbook") && start.contains("office:spreadsheet") {
        "an XML Spreadsheet 2003 document"
    } else if is_markup && HTML_TAGS.iter().any(has_tag) {
        "an HTML page"
    } else if is_markup {
        "an XML document"
    } else if first.starts_with("mime-version:") {
        "an HTML page in an MHTML archive"
    } else if first.starts_with("id;p") && start.lines().any(is_sylk_cell) {
        "a SYLK spreadsheet"
    } else if first == "table" && second == Some("0,1") {
        "a DIF spreadsheet"
    } else if first.starts_with("{\\rtf") {
        "an RTF document"
    } else {
        return Ok(());
    };
    let message = format!(
        "The file is {what}, whatever its name. Open it in a spreadsheet, and save it as .xlsx or CSV."
    );
    Err(ReadError::file(Code::UnsupportedFile, message))
}

/// The text below any first lines such as `<b><i>Report</i></b>`, or all of it if it has no other line.
fn below_titles(text: &str) -> &str {
    const TITLE_TAGS: [&str; 23] = [
        "a", "b", "big", "br", "center", "code", "em", "font", "h1", "h2", "h3", "h4", "i", "mark", "p", "s",
        "small", "span", "strike", "strong", "sub", "sup", "u",
    ];
    let is_title_tag = |tag: &str| {
        let name =
            tag.trim_start_matches('/').split(|c: char| c.is_whitespace() || c == '/' || c == '>').next();
        name.is_some_and(|name| name.is_empty() || TITLE_TAGS.contains(&name))
    };
    let mut rest = text;
    while rest.starts_with('<') {
        let (line, below) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
        if !line.split('<').skip(1).all(is_title_tag) {
            break;
        }
        rest = below.trim_start();
    }
    if rest.is_empty() { text } else { rest }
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
    Err(Notice::new(Code::InvalidEncoding, message).offer("encoding", [label]).into())
}
