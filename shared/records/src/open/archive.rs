//! A zip, read by its directory. Its names are only ever compared and shown.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::os::unix::fs::FileExt;

use model::limits::Limits;
use model::names::shown;
use model::set::names::is_hidden;
use model::{Code, Notice};
use zip::read::Config;
use zip::unstable::read::ZipIterable;
use zip::{CompressionMethod, ZipArchive};

use super::piped::{Blocks, piped};
use super::spooled::{Input, Spooled, peek, spool};
use crate::error::{ReadError, quotable};

pub const ZIP: &[u8] = b"PK\x03\x04";
const EMPTY_ZIP: &[u8] = b"PK\x05\x06";
const BLOCK: u64 = 256 << 10;
/// Folders and a Mac's shadow files are entries too.
const ENTRIES_PER_FILE: usize = 4;
const LONGEST_NAME: usize = 1024;

/// A part that gives another kind of file away, and that kind.
const STRANGERS: &[(&str, &str)] = &[
    ("xl/workbook.bin", "a binary .xlsb workbook"),
    ("index/document.iwa", "an Apple .numbers, .pages or .key document"),
    ("index.zip", "an Apple .numbers, .pages or .key document"),
    ("word/document.xml", "a Word document"),
    ("ppt/presentation.xml", "a PowerPoint presentation"),
];

pub enum Zip {
    /// At its start. It may yet prove damaged.
    Workbook(File),
    Archive(Archive),
}

pub struct Archive {
    zip: ZipArchive<Spooled>,
    /// Those that count, each with its place in the directory.
    files: Vec<(String, usize)>,
    limits: Limits,
}

impl Zip {
    pub fn starts(start: &[u8]) -> bool {
        start.starts_with(ZIP) || start.starts_with(EMPTY_ZIP)
    }

    pub fn open(mut file: File, limits: &Limits) -> Result<Self, ReadError> {
        let looks_like_workbook = starts_as_workbook(&file)?;
        // The count is at the very end, so a vast directory is never read.
        let entries = ZipIterable::try_new(BufReader::new(&file), Config::default()).map(|zip| zip.len());
        if !looks_like_workbook && entries.is_ok_and(|count| count / ENTRIES_PER_FILE > limits.files) {
            return Err(ReadError::too_many_files(limits));
        }
        let zip = match ZipArchive::new(Spooled::from(file.try_clone()?)) {
            Ok(mut zip) => (!is_workbook(&mut zip)?).then_some(zip),
            Err(_) if looks_like_workbook => None,
            Err(error) => return Err(damaged(error).into()),
        };
        file.rewind()?;
        match zip {
            Some(zip) => Archive::new(zip, file.metadata()?.len(), limits).map(Self::Archive),
            None => Ok(Self::Workbook(file)),
        }
    }
}

impl Archive {
    /// Sizes are judged as declared, which is quick. Each file is then held to what it declared.
    fn new(zip: ZipArchive<Spooled>, packed: u64, limits: &Limits) -> Result<Self, ReadError> {
        let (mut files, mut total) = (Vec::new(), 0u64);
        for place in 0..zip.len() {
            let entry = zip.by_index_data(place).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?.replace('\\', "/");
            if entry.is_symlink() || name.ends_with('/') || name.split('/').any(is_hidden) {
                continue;
            }
            if name.len() > LONGEST_NAME || name.contains('\0') {
                return Err(damaged(format_args!("a name has a NUL, or over {LONGEST_NAME} bytes")).into());
            }
            total = total.saturating_add(entry.size());
            files.push((name, place));
        }
        if zip.has_duplicate_names() {
            let message =
                "The zip archive has two files of one name, and either could be meant. Make it afresh.";
            return Err(ReadError::file(Code::DamagedArchive, message));
        }
        if files.len() > limits.files {
            return Err(ReadError::too_many_files(limits));
        }
        ReadError::unless_within(total, packed, limits)?;
        Ok(Self { zip, files, limits: *limits })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// The bytes of the file at this place among the `names`.
    pub fn file(&self, place: usize) -> Result<Input, ReadError> {
        let &(_, place) = self.files.get(place).ok_or_else(|| damaged("it has changed"))?;
        let entry = self.zip.by_index_data(place).map_err(damaged)?;
        if entry.encrypted() {
            let message = "The zip archive is encrypted. Make it again without a password.";
            return Err(ReadError::file(Code::UnsupportedFile, message));
        }
        let methods = [CompressionMethod::STORE, CompressionMethod::DEFLATE, CompressionMethod::DEFLATE64];
        if !methods.contains(&entry.compression()) {
            let message =
                "The zip archive uses a method other than Deflate. Make it again with the usual one.";
            return Err(ReadError::file(Code::UnsupportedFile, message));
        }
        let zip = self.zip.clone();
        let (start, input) =
            peek(piped(move |blocks| send(zip, place, blocks), damaged("it cannot be read"))?)?;
        if !Zip::starts(&start) {
            return Ok(input);
        }
        match Zip::open(spool(input)?, &self.limits)? {
            Zip::Workbook(file) => Ok(Box::new(file)),
            Zip::Archive(_) => Err(nested().into()),
        }
    }

    /// For an import into one table.
    pub fn only_file(&self) -> Result<Input, ReadError> {
        let message = match &self.files[..] {
            [_] => return self.file(0),
            [] => return Err(ReadError::no_files()),
            [(first, _), (second, _), ..] => format!(
                "The zip archive holds {} files, such as {} and {}, and a table takes one. Send each apart, or \
                 import them as a set: give schema, or a target that has [files].",
                self.files.len(),
                shown(first),
                shown(second)
            ),
        };
        Err(ReadError::file(Code::UnsupportedFile, message))
    }
}

/// Its checksum is verified at its end.
fn send(mut zip: ZipArchive<Spooled>, place: usize, blocks: &Blocks) -> Result<(), Notice> {
    let mut file = zip.by_index(place).map_err(damaged)?;
    let mut left = file.size();
    loop {
        let mut block = Vec::with_capacity(left.min(BLOCK) as usize);
        let length = file.by_ref().take(BLOCK).read_to_end(&mut block).map_err(damaged)?;
        left = left.checked_sub(length as u64).ok_or_else(|| damaged("a file is larger than it declares"))?;
        if length == 0 || !blocks.send(block) {
            return Ok(());
        }
    }
}

/// By the name of its first part, which a file that is cut off still has.
fn starts_as_workbook(file: &File) -> std::io::Result<bool> {
    const NAME_AT: u64 = 30;
    let mut name = [0; 16];
    file.read_at(&mut name, NAME_AT)?;
    Ok(["[Content_Types]", "_rels/", "xl/", "docProps/"].iter().any(|part| name.starts_with(part.as_bytes())))
}

/// Fails for the other documents that come in this wrapping.
fn is_workbook(zip: &mut ZipArchive<Spooled>) -> Result<bool, Notice> {
    let mut media_type = String::new();
    if let Ok(part) = zip.by_name("mimetype") {
        part.take(100).read_to_string(&mut media_type).map_err(damaged)?;
    }
    let plain = |name| String::from_utf8_lossy(name).to_ascii_lowercase().replace('\\', "/");
    let names: Vec<_> = zip.file_names_raw().map(plain).collect();
    let has = |part: &str| names.iter().any(|name| name == part);
    let what = match STRANGERS.iter().find(|(part, _)| has(part)) {
        Some((_, what)) => what,
        None if media_type.contains("opendocument.spreadsheet") => "an OpenDocument .ods spreadsheet",
        None if media_type.contains("opendocument") => "an OpenDocument file other than a spreadsheet",
        None => return Ok(has("_rels/.rels") || has("xl/workbook.xml")),
    };
    Err(Notice::new(Code::UnsupportedFile, format!("The file is {what}. Save its table as .xlsx or CSV.")))
}

pub fn nested() -> Notice {
    let message = "The file is a nested archive: one that is packed inside another. Unpack it, and put its files \
                   into a single zip.";
    Notice::new(Code::UnsupportedFile, message)
}

fn damaged(cause: impl Display) -> Notice {
    let message =
        format!("The zip archive is cut off or damaged ({}). Make it again, and send it.", quotable(cause));
    Notice::new(Code::DamagedArchive, message)
}
