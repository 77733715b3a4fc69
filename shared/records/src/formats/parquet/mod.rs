//! Parquet. A cutter puts its columns together as records of typed values, and what is nested is then read as JSON is.

mod assemble;
mod column;
mod ends;
mod fault;
mod leaf;
mod lengths;
mod pages;
mod read;
mod records;
mod schema;
mod uses;
mod value;

use model::chunk::Chunk;
use model::layout::{Layout, LeafUse, Parquet};
use model::limits::Limits;
use model::options::{Format, Options};
use model::plan::Plan;
use model::{Code, Notice};

use self::records::Records;
use super::json::{self, Json};
use crate::cut::Cut;
use crate::error::ReadError;
use crate::excerpt::Excerpt;
use crate::fields::Stage;
use crate::open::TextWindow;
use crate::reader::{Detected, Evidence, FormatReader, Opened, Outline, RejectRows, Sample};
use crate::repair::{Checksum, Column, Entry, Note, Reading, RejectLine, RejectRow};

/// The magic, and then the first byte of a page's header or of the footer, which no text has.
const START: &[u8] = b"PAR1\x15";

pub fn claims(file: &TextWindow, filename: Option<&str>, options: &Options) -> bool {
    let is_named = filename.is_some_and(|name| name.to_ascii_lowercase().ends_with(".parquet"));
    options.format == Some(Format::Parquet)
        || file.first_bytes().starts_with(START)
        || is_named && START.starts_with(file.first_bytes())
}

pub fn detect(file: TextWindow, evidence: Evidence<'_>, options: &mut Options) -> Result<Opened, ReadError> {
    if START.starts_with(file.first_bytes()) {
        return Err(fault::damaged("it has no footer").into());
    } else if !file.first_bytes().starts_with(b"PAR1")
        || options.format.is_some_and(|given| given != Format::Parquet)
    {
        let message =
            "The file is Parquet and format says otherwise, or the other way round. Leave format out.";
        return Err(ReadError::file(Code::UnsupportedFile, message));
    }
    let mut records = Records::open(file)?;
    let uses = match evidence.plan {
        Some(plan) => uses::find(&records.schema, plan, options)?,
        None => vec![LeafUse::None; records.schema.leaves.len()],
    };
    let fields = records.schema.fields.iter().map(|field| field.name.clone()).collect();
    records.take_uses(&uses);
    (options.sheet, options.encoding, options.delimiter) = (None, None, None);
    Ok((Layout::Parquet(Parquet { fields, uses }), Box::new(records)))
}

pub struct Reader<'a>(pub &'a Parquet);

impl FormatReader for Reader<'_> {
    fn outline(&self, sample: &Chunk) -> Outline {
        let mut outline = Json::Lines.outline(&read::as_lines(self.0, sample));
        if outline.fields.is_empty() {
            outline.fields = self.0.fields.iter().map(|name| (name.clone(), None)).collect();
        }
        outline
    }

    fn excerpt(&self, sample: &Chunk, plan: &Plan) -> Excerpt {
        let mut excerpt = Json::Lines.excerpt(&read::as_lines(self.0, sample), plan);
        excerpt.rows.iter_mut().for_each(|row| row.line = None);
        if excerpt.fields.is_empty() {
            self.0.fields.iter().for_each(|name| _ = excerpt.add_field(name));
        }
        excerpt
    }

    fn holds_rejects(&self, _: &Chunk, _: &Plan) -> bool {
        false
    }

    fn bind(&self, sample: &Sample, found: &mut Detected, options: &Options) -> Result<Note, ReadError> {
        json::refuse_group_by(&found.plan)?;
        let mut stage = Stage::new(&found.plan, &sample.layout, options, sample.chunk.first_index)?;
        self.read(&sample.chunk, options, &mut stage);
        found.supplied = stage.finish(&sample.chunk)?.supplied(&found.plan);
        // Every record has every field, but a list or a struct may be empty for a long time.
        found.may_supply_more = !sample.is_all && read::Direct::of(self.0, &found.plan).is_none();
        Ok(Note::default())
    }

    fn cut(&self, file: TextWindow, _: &Options) -> Result<Box<dyn Cut>, ReadError> {
        let mut records = Records::open(file)?;
        records.take_uses(&self.0.uses);
        Ok(Box::new(records))
    }

    fn read(&self, chunk: &Chunk, options: &Options, stage: &mut Stage<'_>) {
        read::read(self.0, chunk, options, stage);
    }

    fn reject_lines(&self, chunk: &Chunk, indexes: &[u64], reading: &Reading) -> Vec<RejectLine> {
        let mut lines = Json::Lines.reject_lines(&read::as_lines(self.0, chunk), indexes, reading);
        let faulty = read::faulty(self.0, chunk);
        for (line, index) in lines.iter_mut().zip(indexes) {
            line.origin
                .faulty
                .extend(faulty.get(index).into_iter().flatten().map(|(name, text)| Checksum::of(name, text)));
        }
        lines
    }

    fn reject_rows(&self, reading: &Reading) -> Result<Box<dyn RejectRows>, Notice> {
        Ok(Box::new(AsJson { layout: self.0.clone(), rows: Json::Lines.reject_rows(reading)? }))
    }
}

/// Rejects are written as those of the same records in NDJSON would be, with a mark on each faulty value.
struct AsJson {
    layout: Parquet,
    rows: Box<dyn RejectRows>,
}

impl RejectRows for AsJson {
    fn columns(&self) -> &[Column] {
        self.rows.columns()
    }

    fn rows(&self, chunk: &Chunk, indexes: &[u64]) -> Vec<Vec<RejectRow>> {
        let mut records = self.rows.rows(&read::as_lines(&self.layout, chunk), indexes);
        let faulty = read::faulty(&self.layout, chunk);
        for (rows, index) in records.iter_mut().zip(indexes) {
            for (name, text) in faulty.get(index).into_iter().flatten() {
                let place = self.columns().iter().position(|column| column.name == *name);
                if let Some(entry) =
                    place.zip(rows.first_mut()).and_then(|(place, row)| row.entries.get_mut(place))
                {
                    *entry = Entry::Misfit(text.clone());
                }
            }
        }
        records
    }

    fn lacks_header(&self) -> bool {
        true
    }

    fn learn(&mut self, chunk: &Chunk, indexes: &[u64], limits: &Limits) -> Result<(), Notice> {
        self.rows.learn(&read::as_lines(&self.layout, chunk), indexes, limits)
    }
}
