//! The files from which rejects' records are cut again.

use std::sync::Arc;

use futures::stream::{self, StreamExt};
use ledger::Entry;
use ledger::files::Recorded;
use model::ImportId;
use records::{Contents, ReadError, RejectLines, RejectSheet};
use store::StoreError;
use uuid::Uuid;

use super::reader::{Reader, Unread, Write};
use crate::cut;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

pub struct Original {
    pub ingest: Ingest,
    import: ImportId,
    held: Held,
}

enum Held {
    Alone(Uuid),
    Set(Arc<Contents>),
    /// The lines and reasons are worth having without their records.
    Gone,
}

impl Original {
    /// Unless `needs_records`, one that is no longer in the store will do.
    pub async fn open(ingest: &Ingest, entry: &Entry, original: Uuid, needs_records: bool) -> Answer<Self> {
        let held = match ingest.store.reader(original).await {
            Err(error) if error.is_not_found() && !needs_records => Held::Gone,
            Ok(input) if entry.is_set() => {
                let (filename, limits) = (entry.filename.clone(), ingest.limits);
                let contents =
                    cut::blocking(move || Contents::open(input, filename.as_deref(), &limits)).await;
                Held::Set(Arc::new(contents.map_err(|error| match error {
                    ReadError::File(notice) => Refusal::from(notice),
                    ReadError::Io(error) => Unread::Original(error).into(),
                })?))
            }
            opened => opened.map(|_| Held::Alone(original))?,
        };
        Ok(Self { ingest: ingest.clone(), import: entry.id, held })
    }

    /// For a set with no reject, which may be one that cannot be opened.
    pub fn unread(ingest: &Ingest, entry: &Entry) -> Self {
        Self { ingest: ingest.clone(), import: entry.id, held: Held::Gone }
    }

    pub async fn reader(&self, file: &Recorded, limit: u64) -> Result<Reader, StoreError> {
        let (layout, options, limits) = (file.layout.clone(), file.options.clone(), self.ingest.limits);
        let chunks = match &self.held {
            Held::Alone(original) => {
                let input = self.ingest.store.reader(*original).await?;
                cut::chunks(|| Ok(input), layout, options, limits).fuse().boxed()
            }
            Held::Set(contents) => {
                let (contents, place) = (contents.clone(), file.in_set.as_ref().map_or(0, |own| own.place));
                cut::chunks(move || contents.file(place), layout, options, limits).fuse().boxed()
            }
            Held::Gone => stream::empty().boxed(),
        };
        Ok(Reader::new(
            &self.ingest.ledger,
            (self.import, file.in_set.as_ref().map(|own| own.number)),
            chunks,
            limit,
        ))
    }

    pub fn as_lines(&self, file: &Recorded) -> Write {
        let lines = RejectLines::new(&file.plan, &file.layout, &file.options).of_import(self.import);
        let lines = lines.of_file(file.in_set.as_ref().map(|own| own.name.clone()));
        Box::new(move |chunk, found| Ok(lines.lines(chunk, found)?))
    }
}

pub fn as_rows(sheet: RejectSheet) -> Write {
    Box::new(move |chunk, found| Ok(sheet.rows(chunk, found).into()))
}
