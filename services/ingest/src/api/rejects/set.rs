//! The rejects of a set's files one after another: as lines of NDJSON, or as an archive that can be imported again.

use std::io::{self, Write as _};
use std::sync::{Arc, Mutex, PoisonError};

use axum::BoxError;
use futures::stream::{self, Stream};
use ledger::Entry;
use ledger::files::{self, Recorded};
use model::set::names;
use records::RejectSheet;
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use super::original::{Original, as_rows};
use super::reader::{Reader, Write};

pub struct SetRejects {
    original: Original,
    entry: Entry,
    /// Those that are still to be begun.
    files: std::vec::IntoIter<u32>,
    present: Option<(Reader, Write)>,
    left: u64,
    archive: Option<ZipWriter<StreamWriter<Unsent>>>,
    unsent: Unsent,
}

/// What has been written since the last part was taken.
#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Unsent {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl io::Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SetRejects {
    pub fn new(original: Original, entry: Entry, files: Vec<u32>, limit: u64) -> Self {
        Self {
            original,
            entry,
            files: files.into_iter(),
            present: None,
            left: limit,
            archive: None,
            unsent: Unsent::default(),
        }
    }

    pub fn in_archive(self) -> Self {
        Self { archive: Some(ZipWriter::new_stream(self.unsent.clone())), ..self }
    }

    pub fn parts(self) -> impl Stream<Item = Result<Vec<u8>, BoxError>> + Send + 'static {
        stream::try_unfold(
            self,
            |mut set| async move { Ok(set.step().await?.then(|| (set.unsent.take(), set))) },
        )
    }

    /// False once there is nothing more to write.
    async fn step(&mut self) -> Result<bool, BoxError> {
        if let Some((reader, write)) = &mut self.present {
            match reader.write_next(write).await? {
                Some(part) => self.write(&part)?,
                None => (self.left, self.present) = (reader.left, None),
            }
        } else if let Some(number) = self.files.next().filter(|_| self.left > 0) {
            let entry = &self.entry;
            if let Some(file) = self
                .original
                .ingest
                .ledger
                .transact(async |db| files::recorded(db, entry, number).await)
                .await?
            {
                let write = self.begin(&file)?;
                self.present = Some((self.original.reader(&file, self.left).await?, write));
            }
        } else {
            return Ok(self.archive.take().map(ZipWriter::finish).transpose()?.is_some());
        }
        Ok(true)
    }

    /// In an archive, rows come back as a sheet and all else as NDJSON.
    fn begin(&mut self, file: &Recorded) -> Result<Write, BoxError> {
        let (Some(archive), Some(own)) = (&mut self.archive, &file.in_set) else {
            return Ok(self.original.as_lines(file));
        };
        let sheet = RejectSheet::new(&file.plan, &file.layout, &file.options)
            .ok()
            .filter(|sheet| !sheet.lacks_header());
        let name = names::of_rejects(&own.name, if sheet.is_some() { "csv" } else { "ndjson" });
        archive.start_file(name, SimpleFileOptions::default().compression_level(Some(1)))?;
        let Some(sheet) = sheet else { return Ok(self.original.as_lines(file)) };
        archive.write_all(sheet.header().as_bytes())?;
        Ok(as_rows(sheet))
    }

    fn write(&mut self, part: &[u8]) -> io::Result<()> {
        match &mut self.archive {
            Some(archive) => archive.write_all(part),
            None => self.unsent.write_all(part),
        }
    }
}
