//! Staging the `record` of each line. Nothing else on the line reaches a column.

use model::layout::Download;
use model::options::Options;
use model::reject::Code;

use super::rows::pieces;
use super::{Converter, Line};
use crate::cut::framing::Pieces;
use crate::json::Walker;
use crate::stage::Stage;
use crate::{repair, sheet};

pub fn parse(lines: Pieces<'_>, download: &Download, options: &Options, stage: &mut Stage<'_>) {
    let Download::Rows(sheet) = download else { return json(lines, options, stage) };
    let converter = Converter::new(sheet, options);
    for line in lines {
        match converter.rows(line.text) {
            Ok(rows) => sheet::parse_record(&pieces(&rows, line.line), sheet, stage),
            Err(why) => refuse(stage, line.line, why),
        }
    }
}

fn json(lines: Pieces<'_>, options: &Options, stage: &mut Stage<'_>) {
    let mut walker = Walker::new(options, stage);
    for line in lines {
        match Line::open(line.text, false) {
            Ok((record, origin)) => {
                let at = walker.stage.begin_unnumbered(line.line);
                repair::number(walker.stage, at, origin.index);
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
