//! Writing the rejects of an import that has no file, and so no records to show with them.

use model::reject::Reject;
use serde_json::json;

use super::sheet::{with_column, write_row};
use crate::fields::added::{ERROR, LINE};
use crate::repair::escape::escape;

pub struct BareRejects;

impl BareRejects {
    pub fn header() -> String {
        format!("\u{feff}{LINE},{ERROR}\r\n")
    }

    /// As CSV that is safe in a spreadsheet.
    pub fn row(reject: &Reject) -> String {
        let (line, mut out) = (reject.line.map(|line| line.to_string()).unwrap_or_default(), String::new());
        write_row(',', [line, escape(&with_column(reject))].into_iter(), &mut out);
        out
    }

    /// As NDJSON.
    pub fn line(Reject { index, line, code, column, message, .. }: &Reject) -> String {
        let reject = json!({"index": index, "line": line, "code": code, "column": column, "message": message, "record": null});
        format!("{reject}\n")
    }
}
