//! JSON records, from NDJSON or an array.

mod bind;
mod download;
mod excerpt;
mod keys;
mod names;
mod pointer;
mod rejects;
mod scan;
mod shape;
mod syntax;
mod walk;

use std::path::Path;

use model::chunk::Chunk;
use model::layout::{Download, Layout};
use model::options::{Format, Options};
use model::plan::Plan;
use model::{Code, Notice};

use crate::cut::Cut;
use crate::error::ReadError;
use crate::excerpt::Excerpt;
use crate::fields::Stage;
use crate::open::TextWindow;
use crate::reader::{Detected, FormatReader, Opened, Outline, RejectRows, Sample};
use crate::repair::{self, Note, Reading, RejectLine};
pub use bind::refuse_group_by;
pub use scan::Json;
pub use walk::Walker;

/// The option decides, or else the content where it is plain, and otherwise the name.
pub fn claims(start: &str, filename: Option<&str>, options: &Options) -> Option<Json> {
    match options.format {
        Some(Format::Ndjson) => return Some(Json::Lines),
        Some(format) => return (format == Format::Json).then_some(Json::Array),
        None => {}
    }
    let name = filename.unwrap_or_default().to_lowercase();
    let extension = Path::new(name.trim_end_matches(".gz").trim_end_matches(".zst"))
        .extension()
        .and_then(|end| end.to_str());
    let mut marks = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
    match (marks.next(), marks.next(), extension) {
        (Some(b'{'), Some(b'"' | b'}'), _) => Some(Json::Lines),
        (Some(b'['), Some(b'{' | b']'), _) => Some(Json::Array),
        (_, _, Some("csv" | "tsv")) => None,
        (Some(b'['), _, Some("json")) => Some(Json::Array),
        (_, _, Some("ndjson" | "jsonl" | "json")) | (None | Some(b'{'), ..) => Some(Json::Lines),
        _ => None,
    }
}

pub fn detect(json: Json, file: TextWindow) -> Result<Opened, ReadError> {
    if json == Json::Lines && file.rest().lines().next().is_some_and(|line| line.trim() == "{") {
        let message = "The file is a JSON object spread over several lines. Send an array of records, \
                       or one record on each line.";
        return Err(ReadError::file(Code::InvalidJson, message));
    }
    Ok((if json == Json::Lines { Layout::Ndjson } else { Layout::Json }, json.scan(file)))
}

impl FormatReader for Json {
    fn outline(&self, sample: &Chunk) -> Outline {
        let objects: Vec<_> =
            self.records(sample).filter_map(|record| serde_json::from_str(record.text).ok()).collect();
        bind::outline(objects.iter().collect())
    }

    fn excerpt(&self, sample: &Chunk, plan: &Plan) -> Excerpt {
        excerpt::excerpt(&self.records(sample).collect::<Vec<_>>(), plan)
    }

    fn holds_rejects(&self, sample: &Chunk, plan: &Plan) -> bool {
        download::find(&self.records(sample).collect::<Vec<_>>(), plan).is_some()
    }

    fn bind(&self, sample: &Sample, found: &mut Detected, options: &Options) -> Result<Note, ReadError> {
        let records: Vec<_> = self.records(&sample.chunk).collect();
        found.plan.download = download::detect(&records, &found.plan, options, &sample.limits)?;
        let (plan, first) = (&found.plan, records.first().map(|first| first.text));
        found.is_partial = plan.download.is_some() || first.is_some_and(|first| bind::was_sheet(first, plan));
        if found.is_partial && plan.download.is_none() {
            repair::require_places(plan)?;
        }
        if let Some(Download::Rows(sheet)) = &plan.download {
            found.supplied = super::sheet::supplied(sheet);
        } else {
            // In an array, any object is a record.
            if let (Self::Lines, [only], false) = (self, &records[..], sample.is_format_given) {
                shape::refuse_table(only.text, plan, sample.filename.as_deref())?;
            }
            bind::refuse_group_by(plan)?;
            let mut stage = Stage::new(plan, &sample.layout, options, sample.chunk.first_index)?;
            self.read(&sample.chunk, options, &mut stage);
            let parsed = stage.finish(&sample.chunk)?;
            (found.supplied, found.may_supply_more) = (parsed.supplied(plan), !sample.is_all);
            // With no field to go by, no key is chosen, and whatever landed would be appended without a warning.
            let some_may_land = options.ignores_unknown() || !sample.is_all;
            let fills_nothing = found.supplied.iter().all(|columns| columns.is_empty());
            if let Some(first) = first.filter(|_| some_may_land && fills_nothing) {
                return Err(bind::nothing_matches(first, &parsed, plan).into());
            }
        }
        let lines = records.iter().filter(|_| plan.download.is_some());
        Ok(Note::join(lines.map(|line| download::Line::lenient(line.text).note()), options)?)
    }

    fn cut(&self, file: TextWindow, _: &Options) -> Result<Box<dyn Cut>, ReadError> {
        Ok(self.scan(file))
    }

    fn read(&self, chunk: &Chunk, options: &Options, stage: &mut Stage<'_>) {
        if let Some(download) = &stage.plan.download {
            return download::read(self.records(chunk), download, options, stage);
        }
        let mut walker = walk::Walker::new(options, stage);
        for record in self.records(chunk) {
            let at = walker.stage.begin_record(record.line);
            walker.record(at, record.text);
        }
    }

    fn reject_lines(&self, chunk: &Chunk, indexes: &[u64], reading: &Reading) -> Vec<RejectLine> {
        self.pick(chunk, indexes).map(|(index, record)| rejects::line(record, index, &reading.plan)).collect()
    }

    fn reject_rows(&self, reading: &Reading) -> Result<Box<dyn RejectRows>, Notice> {
        Ok(Box::new(rejects::JsonRows::new(*self, reading)?))
    }
}
