//! Rejects that were downloaded as NDJSON and have come back.

mod line;
mod recognise;
mod rows;

use model::chunk::Chunk;
use model::layout::Download;
use model::options::Options;
use model::reject::Code;

use super::walk::Walker;
use crate::cut::Piece;
use crate::fields::Stage;
use crate::formats::sheet::{RowReader, note_dropped};
use crate::formats::workbook::field::Cells;
use crate::repair::{self, Note};
pub use line::Line;
pub use recognise::{detect, find};
pub use rows::{Converter, pieces, rows_of};

/// Stages the `record` of each line. Nothing else on the line reaches a column.
pub fn read<'a>(
    lines: impl Iterator<Item = Piece<'a>>,
    download: &Download,
    options: &Options,
    stage: &mut Stage<'_>,
) {
    let Download::Rows(sheet) = download else { return json(lines, options, stage) };
    note_dropped(sheet, &Chunk::default(), stage);
    let converter = Converter::new(sheet, options);
    for line in lines {
        match converter.rows(line.text) {
            Ok(rows) => RowReader::<Cells>::new(sheet, stage).record(&pieces(&rows, line.line)),
            Err(why) => refuse(stage, line.line, why),
        }
    }
}

fn json<'a>(lines: impl Iterator<Item = Piece<'a>>, options: &Options, stage: &mut Stage<'_>) {
    let mut walker = Walker::new(options, stage);
    for line in lines {
        match Line::open(line.text, false) {
            Ok((record, origin)) => {
                let at = walker.stage.begin_unnumbered(line.line);
                repair::number(walker.stage, at, origin.index);
                repair::trace(walker.stage, at, origin.index, || Note::parse(&origin.read_with).original);
                walker.record(at, record);
            }
            Err(why) => refuse(walker.stage, line.line, why),
        }
    }
}

fn refuse(stage: &mut Stage<'_>, line: u64, why: String) {
    let at = stage.begin_unnumbered(line);
    stage.reject_unreadable(at, Code::WrongShape, why);
    stage.end_record(at);
}
