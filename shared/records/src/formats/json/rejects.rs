//! Rejected JSON records, as lines of NDJSON or as the rows of a sheet.

use model::Notice;
use model::chunk::Chunk;
use model::layout::Download;
use model::limits::Limits;
use model::plan::Plan;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use super::download::{Converter, Line, pieces};
use super::keys::Keys;
use super::scan::Json;
use crate::cut::Piece;
use crate::formats::sheet::Fields;
use crate::formats::workbook::field::Cells;
use crate::reader::RejectRows;
use crate::repair::{Checksum, Column, Entry, Note, Origin, Reading, RejectLine, RejectRow};

/// A record is itself, on one line, and a broken line is a string.
pub fn line(record: Option<Piece<'_>>, index: u64, plan: &Plan) -> RejectLine {
    let mut text = record.map(|record| record.text);
    let (mut origin, mut own) = (Origin { index: Some(index), ..Origin::default() }, Note::default());
    // An earlier round's reason gives way to this one's.
    if let Some(download) = &plan.download {
        let line = Line::lenient(text.unwrap_or_default());
        (text, own) =
            (line.record.map(RawValue::get).or(text.filter(|_| line.origin.is_none())), line.note());
        origin = line.origin.unwrap_or(Origin { rows: download.sheet().is_some(), ..Origin::default() });
    }
    let broken = text.filter(|text| serde_json::from_str::<IgnoredAny>(text).is_err());
    origin.faulty.extend(broken.map(|text| Checksum::of("", text)));
    let record = text.and_then(|text| {
        // In valid JSON, no line break is inside a string.
        let joined = text.split(['\n', '\r']).map(str::trim_ascii).collect();
        RawValue::from_string(joined).or_else(|_| to_raw_value(text)).ok()
    });
    RejectLine { record, origin, own }
}

enum Shape {
    Objects(Box<Keys>),
    /// A sheet's rows that came back in NDJSON.
    Rows(Box<Fields<Cells>>, Box<Converter>),
}

pub struct JsonRows {
    json: Json,
    shape: Shape,
    is_download: bool,
    null: Option<String>,
}

impl JsonRows {
    pub fn new(json: Json, reading: &Reading) -> Result<Self, Notice> {
        let Reading { plan, options, .. } = reading;
        let shape = match &plan.download {
            Some(Download::Rows(sheet)) => {
                Shape::Rows(Box::new(Fields::new(sheet, reading)), Box::new(Converter::new(sheet, options)))
            }
            _ => Shape::Objects(Box::new(Keys::new(reading)?)),
        };
        Ok(Self { json, shape, is_download: plan.download.is_some(), null: options.null.clone() })
    }

    fn record(&self, Piece { text, line }: Piece<'_>, index: u64) -> Vec<RejectRow> {
        let null = self.null.as_deref();
        let row = |entries, index, own| {
            vec![RejectRow { entries, line: Some(line), index, own, place: String::new() }]
        };
        let entries = match &self.shape {
            Shape::Objects(keys) if !self.is_download => {
                return row(keys.entries(text, null), Some(index), Note::default());
            }
            Shape::Objects(keys) => Line::open(text, false).ok().map(|(json, _)| keys.entries(json, null)),
            Shape::Rows(fields, converter) => match converter.rows(text) {
                Ok(rows) => return fields.record(&pieces(&rows, line), index),
                Err(_) => None,
            },
        };
        let returned = Line::lenient(text);
        let record = returned.record.map_or(text, RawValue::get);
        let entries = entries.unwrap_or_else(|| Entry::misfit(record, self.columns().len()));
        row(entries, returned.origin.as_ref().and_then(|origin| origin.index), returned.note())
    }
}

impl RejectRows for JsonRows {
    fn columns(&self) -> &[Column] {
        match &self.shape {
            Shape::Objects(keys) => &keys.columns,
            Shape::Rows(fields, _) => fields.columns(),
        }
    }

    fn rows(&self, chunk: &Chunk, indexes: &[u64]) -> Vec<Vec<RejectRow>> {
        let records = self.json.pick(chunk, indexes);
        records
            .map(|(index, record)| record.map_or(Vec::new(), |record| self.record(record, index)))
            .collect()
    }

    fn lacks_header(&self) -> bool {
        matches!(self.shape, Shape::Objects(_))
    }

    fn learn(&mut self, chunk: &Chunk, indexes: &[u64], limits: &Limits) -> Result<(), Notice> {
        let Shape::Objects(keys) = &mut self.shape else { return Ok(()) };
        self.json.pick(chunk, indexes).filter_map(|(_, record)| record).try_for_each(|piece| {
            match self.is_download {
                true => keys.learn(Line::open(piece.text, false).map_or("", |(record, _)| record), limits),
                false => keys.learn(piece.text, limits),
            }
        })
    }
}
