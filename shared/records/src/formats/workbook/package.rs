//! The zip archive around a workbook.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read};

use model::limits::Limits;
use model::{Code, Notice};
use zip::ZipWriter;

use super::archive::{Archive, BLOCK, ENCRYPTED, damaged};
use super::inspect::inspect;
use crate::error::ReadError;
use crate::open::{TextWindow, ZIP, Zip, nested};

/// Microsoft's older container, which also wraps an encrypted workbook.
const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";

pub fn is_container(start: &[u8]) -> bool {
    start.starts_with(ZIP) || start.starts_with(COMPOUND)
}

/// Copies the archive to a temporary file, because its directory is at its end, and inspects it.
pub fn spool(original: TextWindow, limits: &Limits) -> Result<File, ReadError> {
    if original.first_bytes().starts_with(COMPOUND) {
        return Err(ReadError::file(Code::UnsupportedFile, name_compound(original.into_bytes())?));
    }
    if !original.first_bytes().starts_with(ZIP) {
        let message = "The file is not an .xlsx workbook, as format says it is. Leave format out.";
        return Err(Notice::new(Code::UnsupportedFile, message)
            .offer("format", ["csv", "ndjson", "json"])
            .into());
    }
    let Zip::Workbook(mut file) = Zip::open(original.into_file()?, limits)? else {
        return Err(nested().into());
    };
    let packed = file.metadata()?.len();
    let mut archive = Archive::new(BufReader::new(&file)).map_err(damaged)?;
    let names = names(&archive);

    inspect(&mut archive, &names, packed, limits)?;
    // Of two parts with one name, either could be meant.
    if !archive.has_duplicate_names() && archive.validate_header_consistency().is_err() {
        file = repack(&mut archive, &names, packed)?;
    }
    Ok(file)
}

pub fn names(archive: &Archive<'_>) -> Vec<String> {
    let plain = |name| String::from_utf8_lossy(name).to_ascii_lowercase().replace('\\', "/");
    archive.file_names_raw().map(plain).collect()
}

/// calamine refuses a part whose own header differs from the archive's directory, if only in its time or its
/// flags. The parts have matched the directory's checksums, so their headers are written again from it.
fn repack(archive: &mut Archive<'_>, names: &[String], mut room: u64) -> Result<File, ReadError> {
    let mut copy = ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
    let fault = |error| match error {
        zip::result::ZipError::Io(error) => ReadError::Io(error),
        error => damaged(error).into(),
    };
    for (index, _) in names.iter().enumerate().filter(|(_, name)| !name.contains("/media/")) {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        room = room.checked_sub(part.compressed_size()).ok_or_else(|| damaged("its parts overlap"))?;
        copy.raw_copy_file(part).map_err(fault)?;
    }
    Ok(copy.finish().map_err(fault)?.into_inner().map_err(|error| error.into_error())?)
}

/// Whether the workbook asks to be calculated when it is opened, as a script's does. The archive has been inspected.
pub fn awaits_calculation(archive: &mut Archive<'_>) -> Result<bool, Notice> {
    let mut xml = Vec::new();
    if let Ok(mut part) = archive.by_name("xl/workbook.xml") {
        part.read_to_end(&mut xml).map_err(damaged)?;
    }
    let has = |text: &str| memchr::memmem::find(&xml, text.as_bytes()).is_some();
    Ok(has(r#"fullCalcOnLoad="1""#) || has(r#"fullCalcOnLoad="true""#))
}

/// Its directory names its streams in UTF-16.
fn name_compound(input: impl Read) -> std::io::Result<&'static str> {
    let stream: Vec<_> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (mut input, mut block) = (input.take(1 << 30), Vec::new());
    // Entries are aligned, so none spans two blocks.
    while input.by_ref().take(BLOCK as u64).read_to_end(&mut block)? > 0 {
        if memchr::memmem::find(&block, &stream).is_some() {
            return Ok(ENCRYPTED);
        }
        block.clear();
    }
    Ok("The file is an old .xls workbook, or another Office file of that age. Save it as .xlsx or CSV.")
}
