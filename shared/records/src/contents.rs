//! The files of a set: those of a zip, the sheets of a workbook, or one file alone.

use model::limits::Limits;
use model::options::Options;

use crate::error::ReadError;
use crate::formats;
use crate::open::{Archive, Input, Spooled, TextWindow, Zip, peek, spool};

pub struct Contents {
    /// In the order in which the original has them.
    pub names: Vec<String>,
    source: Source,
}

enum Source {
    Archive(Archive),
    Workbook(Spooled),
    Alone(Spooled),
}

impl Contents {
    /// Copies the original to a temporary file, from which its files can be read in any order.
    pub fn open(input: Input, filename: Option<&str>, limits: &Limits) -> Result<Self, ReadError> {
        let (start, input) = peek(input)?;
        let file = spool(input)?;
        if !Zip::starts(&start) {
            let file = Spooled::from(file);
            // What cannot be imported, such as a tar, is better named for that than for having no table.
            TextWindow::open(Box::new(file.clone()), &Options::default(), limits)
                .map(drop)
                .or_else(keep_unsupported)?;
            return Ok(Self {
                names: vec![filename.unwrap_or_default().to_owned()],
                source: Source::Alone(file),
            });
        }
        let (names, source): (Vec<_>, _) = match Zip::open(file, limits)? {
            Zip::Archive(archive) => (archive.names().map(str::to_owned).collect(), Source::Archive(archive)),
            Zip::Workbook(file) => {
                let file = Spooled::from(file);
                let opened = TextWindow::open(Box::new(file.clone()), &Options::default(), limits)?;
                (formats::sheets(opened)?, Source::Workbook(file))
            }
        };
        match names.len() {
            0 => Err(ReadError::no_files()),
            count if count > limits.files => Err(ReadError::too_many_files(limits)),
            _ => Ok(Self { names, source }),
        }
    }

    /// The bytes of the file at this place among the `names`. For a sheet, they are all of its workbook.
    pub fn file(&self, place: usize) -> Result<Input, ReadError> {
        match &self.source {
            Source::Archive(archive) => archive.file(place),
            Source::Workbook(file) | Source::Alone(file) => Ok(Box::new(file.clone())),
        }
    }

    /// The option `sheet` that the file at this place must be read with, if any.
    pub fn sheet(&self, place: usize) -> Option<String> {
        self.names.get(place).filter(|_| matches!(self.source, Source::Workbook(_))).cloned()
    }
}

/// Other faults may be cured by the file's options, which are not known yet.
fn keep_unsupported(error: ReadError) -> Result<(), ReadError> {
    match &error {
        ReadError::File(notice) if notice.code != model::Code::UnsupportedFile => Ok(()),
        _ => Err(error),
    }
}
