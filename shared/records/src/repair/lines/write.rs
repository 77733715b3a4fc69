//! Writing rejects as NDJSON.

use model::catalog::Kind;
use model::chunk::Chunk;
use model::layout::{Download, Layout, Sheet};
use model::options::{DecimalMark, Options};
use model::plan::Plan;
use model::reject::Reject;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Checksum, Line, Origin};
use crate::cut::framing::Piece;
use crate::repair::rows::kinds;
use crate::repair::{Excerpt, Note, marks, pick};
use crate::sheet::syntax::{self, Unquoter};
use crate::value::{is_ambiguous, is_number, presumes_point};
use crate::workbook::field::{Type, fault, is_typed};

#[derive(Serialize)]
struct Written<'a> {
    index: u64,
    line: Option<u64>,
    code: &'a str,
    column: Option<&'a str>,
    message: &'a str,
    record: Option<Box<RawValue>>,
    #[serde(rename = "_reject_origin")]
    origin: Origin,
}

pub struct RejectLines {
    table: String,
    layout: Layout,
    download: Option<Download>,
    options: Options,
    /// For each field of a sheet.
    kinds: Vec<Option<Kind>>,
}

impl RejectLines {
    /// `options` are those that the import used.
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Self {
        Self {
            table: plan.root().table.name.to_string(),
            layout: layout.clone(),
            download: plan.download.clone(),
            options: options.clone(),
            kinds: if let Layout::Csv(sheet) = layout { kinds(plan, sheet) } else { Vec::new() },
        }
    }

    /// The lines of these rejects, which are in the chunk, if it could be read, and in file order.
    pub fn lines(&self, chunk: Option<&Chunk>, rejects: &[Reject]) -> serde_json::Result<Vec<u8>> {
        let indexes: Vec<_> = rejects.iter().map(|reject| reject.index).collect();
        let mut records = chunk.map(|chunk| pick(chunk, &self.layout, &indexes)).into_iter().flatten();
        let mut bytes = Vec::new();
        for &Reject { index, line, ref code, ref column, ref message, .. } in rejects {
            let (record, origin) = self.record(index, &records.next().unwrap_or_default());
            let written = Written { index, line, code, column: column.as_deref(), message, record, origin };
            serde_json::to_writer(&mut bytes, &written)?;
            bytes.push(b'\n');
        }
        Ok(bytes)
    }

    fn record(&self, index: u64, pieces: &[Piece<'_>]) -> (Option<Box<RawValue>>, Origin) {
        let mut text = pieces.first().map(|piece| piece.text);
        let (mut origin, note) = match (&self.layout, &self.download) {
            (Layout::Csv(sheet), _) => {
                let own = marks::note(sheet, text.unwrap_or_default());
                (self.origin(sheet, index, pieces), self.note(&own, &sheet.unsure_decimals))
            }
            (_, None) => {
                (Origin { index: Some(index), ..Origin::default() }, self.note(&Note::default(), &[]))
            }
            // An earlier round's reason gives way to this one's.
            (_, Some(download)) => {
                let line = Line::lenient(text.unwrap_or_default());
                let unsure = download.sheet().map_or(&[][..], |sheet| &sheet.unsure_decimals);
                let note = self.note(&line.note(), unsure);
                text = line.record.map(RawValue::get).or(text.filter(|_| line.origin.is_none()));
                (
                    line.origin.unwrap_or(Origin { rows: download.sheet().is_some(), ..Origin::default() }),
                    note,
                )
            }
        };
        (origin.table, origin.read_with) = (self.table.clone(), note.settings());
        let excerpt = text.map(|text| match &self.layout {
            Layout::Csv(_) => Excerpt::of(pieces, &self.layout, &self.kinds),
            Layout::Ndjson | Layout::Json => {
                if serde_json::from_str::<IgnoredAny>(text).is_err() {
                    origin.faulty.push(Checksum::of("", text));
                }
                Excerpt::Text(text.to_owned())
            }
        });
        (excerpt.map(|excerpt| excerpt.to_json(&self.layout)), origin)
    }

    /// An open `decimal` is told too, as the NDJSON would otherwise be read by its own presumption.
    fn note(&self, own: &Note, unsure: &[Option<DecimalMark>]) -> Note {
        let mut note = Note::of(&self.options, own, unsure);
        if note.options.decimal.is_none() {
            note.doubts_decimal |= !presumes_point(&self.layout);
            note.options.decimal = (!note.doubts_decimal).then_some(DecimalMark::Point);
        }
        note
    }

    /// What the text of these rows' fields does not show.
    fn origin(&self, sheet: &Sheet, index: u64, rows: &[Piece<'_>]) -> Origin {
        let mut origin = Origin {
            rows: true,
            index: marks::original_index(sheet, rows, index),
            added: sheet.added_fields().map(|field| sheet.header[field].clone()).collect(),
            ..Origin::default()
        };
        let mut unquoter = Unquoter::new(sheet.delimiter);
        for (place, field) in
            rows.iter().flat_map(|row| syntax::fields(row.text, sheet.delimiter).enumerate())
        {
            let text = unquoter.text_for(field, self.kinds.get(place).and_then(Option::as_ref));
            let Some((name, kind)) = sheet.header.get(place).zip(self.kinds.get(place)) else {
                origin.stray = sheet.is_workbook().then(|| text.to_owned());
                continue;
            };
            let checksum = Checksum::of(name, text);
            match kind {
                _ if syntax::is_runaway(field) => origin.faulty.push(checksum),
                None => {}
                Some(_) if syntax::is_misquoted(field) => origin.faulty.push(checksum),
                Some(kind) if sheet.is_workbook() && is_typed(field) => {
                    if fault(Type::of(field), kind).is_some() {
                        origin.faulty.push(checksum);
                    } else if is_number(kind) || *kind == Kind::Json {
                        origin.exact.insert(name.clone());
                    }
                }
                Some(kind) if sheet.is_workbook() => {
                    origin.literal.extend((is_number(kind) && is_ambiguous(text)).then_some(checksum));
                }
                Some(_) => {
                    let is_literal = syntax::is_quoted(field) && self.options.null.as_deref() == Some(text);
                    origin.literal.extend(is_literal.then_some(checksum));
                }
            }
        }
        origin
    }
}
