//! Reading the text that a column's `sql` gave.

use model::Notice;
use model::catalog::Kind;
use model::cells::Cells;
use model::options::Options;
use model::reject::Code;

use crate::value::{Given, Values};

/// Reads as for a field, but that numbers are written as in SQL, and that no text stands for NULL.
pub struct ResultReader(Values);

impl ResultReader {
    pub fn new(options: &Options) -> Result<Self, Notice> {
        let Options { timezone, date_order, years_from, .. } = options.clone();
        Values::new(&Options { timezone, date_order, years_from, ..Options::default() }, true).map(Self)
    }

    /// Puts the value at `row`, or says why its record is rejected.
    pub fn put(
        &mut self,
        text: &str,
        kind: &Kind,
        cells: &mut Cells,
        row: usize,
    ) -> Result<(), (Code, String)> {
        let given = match text.trim() {
            _ if kind.is_text() => Given::Exact(text),
            "" => Given::Bare(""),
            trimmed => Given::Exact(trimmed),
        };
        let read = self.0.put(given, kind, None, cells, row);
        read.map(drop)
            .map_err(|bad| (bad.code(), format!("The sql's result {}", bad.exact_message(text, kind))))
    }
}
