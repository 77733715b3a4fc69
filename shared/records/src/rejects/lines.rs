//! Writing rejects as NDJSON.

use model::ImportId;
use model::chunk::Chunk;
use model::layout::Layout;
use model::options::{DecimalMark, Options};
use model::plan::Plan;
use model::reject::Reject;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::formats;
use crate::repair::{Note, Origin, Reading, RejectLine};

#[derive(Serialize)]
struct Written<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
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
    reading: Reading,
    file: Option<String>,
}

impl RejectLines {
    /// `options` are those that the import used.
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Self {
        Self { reading: Reading::new(plan, layout, options), file: None }
    }

    /// Names the import, as its rejects must under `occurrence`.
    pub fn of_import(mut self, import: ImportId) -> Self {
        self.reading.import = Some(import);
        self
    }

    /// Names their file, if the import is a set.
    pub fn of_file(self, file: Option<String>) -> Self {
        Self { file, ..self }
    }

    /// The lines of these rejects, which are in the chunk, if it could be read, and in file order.
    pub fn lines(&self, chunk: Option<&Chunk>, rejects: &[Reject]) -> serde_json::Result<Vec<u8>> {
        let indexes: Vec<_> = rejects.iter().map(|reject| reject.index).collect();
        let (reader, mut bytes) = (formats::reader(&self.reading.layout), Vec::new());
        let lines = reader.reject_lines(chunk.unwrap_or(&Chunk::default()), &indexes, &self.reading);
        for (reject, RejectLine { record, mut origin, own }) in rejects.iter().zip(lines) {
            let &Reject { index, line, ref code, ref column, ref message, .. } = reject;
            (origin.table, origin.read_with) =
                (self.reading.plan.root().table.name.to_string(), self.note(&own).settings());
            let (code, column) = (code.as_str(), column.as_deref());
            let written =
                Written { file: self.file.as_deref(), index, line, code, column, message, record, origin };
            serde_json::to_writer(&mut bytes, &written)?;
            bytes.push(b'\n');
        }
        Ok(bytes)
    }

    /// An open `decimal` is told too, as the NDJSON would otherwise be read by its own presumption.
    fn note(&self, own: &Note) -> Note {
        let mut note = self.reading.note(own);
        if note.options.decimal.is_none() {
            note.doubts_decimal |= !self.reading.layout.presumes_point();
            note.options.decimal = (!note.doubts_decimal).then_some(DecimalMark::Point);
        }
        note
    }
}
