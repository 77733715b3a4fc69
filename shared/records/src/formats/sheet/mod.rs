//! Rows of fields under a header, as delimited text. A format says how its fields read with a [`Dialect`].

mod bind;
mod columns;
mod dialect;
mod evidence;
mod excerpt;
mod footer;
mod group;
mod locate;
mod marks;
mod reject_lines;
mod reject_rows;
mod returned;
mod rows;
mod scan;
pub mod syntax;

use model::Notice;
use model::chunk::Chunk;
use model::layout::Sheet;
use model::options::Options;
use model::plan::Plan;

use crate::cut::Cut;
use crate::error::ReadError;
use crate::excerpt::Excerpt;
use crate::fields::Stage;
use crate::open::TextWindow;
use crate::reader::{Detected, FormatReader, Outline, RejectRows, Sample};
use crate::repair::{self, Note, Reading, RejectLine};
pub use bind::{bind, supplied};
pub use dialect::Dialect;
pub use excerpt::note_dropped;
pub use footer::without_footer;
pub use group::Grouper;
pub use locate::record_header_row;
pub use reject_rows::Fields;
pub use rows::RowReader;
pub use scan::{RowScanner, RowSyntax, find_header};

/// Gives a scanner at the first record of a file that has just been opened.
type Scan<D> = fn(TextWindow, &Sheet, &Options) -> Result<RowScanner<D>, ReadError>;

/// The reader of any format whose records are rows.
pub struct SheetReader<'a, D> {
    pub sheet: &'a Sheet,
    pub scan: Scan<D>,
}

impl<D: Dialect> FormatReader for SheetReader<'_, D> {
    fn outline(&self, _: &Chunk) -> Outline {
        let named = self.sheet.header.iter().filter(|name| !name.is_empty());
        Outline { fields: named.map(|name| (name.clone(), None)).collect() }
    }

    fn excerpt(&self, sample: &Chunk, plan: &Plan) -> Excerpt {
        excerpt::excerpt::<D>(self.sheet, sample, plan)
    }

    fn holds_rejects(&self, _: &Chunk, plan: &Plan) -> bool {
        let mut sheet = self.sheet.clone();
        returned::recognise(&mut sheet, plan);
        sheet.reject_fields.is_some()
    }

    fn bind(&self, sample: &Sample, found: &mut Detected, options: &Options) -> Result<Note, ReadError> {
        let Some(sheet) = found.layout.sheet_mut() else { return Ok(Note::default()) };
        let rows: Vec<_> = syntax::rows(&sample.chunk, sheet.delimiter).collect();
        bind::detect_spare_delimiters(sheet, &rows);
        let names = returned::recognise(sheet, &found.plan);
        bind(sheet, &names, &rows, &found.plan, options)?;
        if sheet.is_partial && sheet.index_field.is_none() {
            repair::require_places(&found.plan)?;
        }
        (found.supplied, found.is_partial) = (supplied(sheet), sheet.is_partial);
        Ok(Note::join(rows.iter().map(|row| marks::note::<D>(sheet, row.text)), options)?)
    }

    fn cut(&self, file: TextWindow, options: &Options) -> Result<Box<dyn Cut>, ReadError> {
        Ok(Box::new((self.scan)(file, self.sheet, options)?))
    }

    fn read(&self, chunk: &Chunk, _: &Options, stage: &mut Stage<'_>) {
        note_dropped(self.sheet, chunk, stage);
        let mut reader = RowReader::<D>::new(self.sheet, stage);
        group::each_record::<D>(chunk, self.sheet, |rows| {
            reader.record(rows);
            true
        });
    }

    fn reject_lines(&self, chunk: &Chunk, indexes: &[u64], reading: &Reading) -> Vec<RejectLine> {
        let sheet = self.sheet;
        let columns = columns::columns(sheet, reading);
        group::pick::<D, _>(chunk, sheet, indexes, |rows, index| {
            reject_lines::line::<D>(sheet, &columns, &reading.options, rows, index)
        })
    }

    fn reject_rows(&self, reading: &Reading) -> Result<Box<dyn RejectRows>, Notice> {
        Ok(Box::new(Fields::<D>::new(self.sheet, reading)))
    }
}
