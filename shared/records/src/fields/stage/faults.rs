//! Rejecting the present record. Only its first fault is kept.

use model::cells::Cell;
use model::reject::{Code, Reject};

use super::{At, Stage};

impl Stage<'_> {
    /// The place of a field in its record, such as `exercises[2].sets`.
    fn place_of(&self, at: At, field: Option<&str>) -> Option<String> {
        let path = self.parsed.batch.path(self.plan, at.node, at.row);
        let field = field.map(|field| &field[..field.floor_char_boundary(200)]);
        match (at.node, field) {
            (0, _) => field.map(str::to_owned),
            (_, Some(field)) => Some(format!("{path}.{field}")),
            (_, None) => Some(path),
        }
    }

    pub fn reject_value(&mut self, at: At, column: usize, code: Code, message: impl FnOnce() -> String) {
        if at.node == 0 {
            self.parsed.unread.insert((at.row, column));
        }
        if self.reject.is_none() {
            self.refuse(code, Some(self.parsed.batch.place(self.plan, at.node, at.row, column)), message());
        }
    }

    /// Blames a field that has no column, or with none, the row.
    pub fn reject(&mut self, at: At, field: Option<&str>, code: Code, message: impl FnOnce() -> String) {
        self.is_faulty = true;
        if self.reject.is_none() {
            self.refuse(code, self.place_of(at, field), message());
        }
    }

    /// Rejects the record, unless it has been already, with a message that names this option.
    pub fn offering(&mut self, option: Option<&str>, reject: impl FnOnce(&mut Self)) {
        let is_first = self.reject.is_none();
        reject(self);
        if is_first && let Some(reject) = &mut self.reject {
            reject.remedy = option.map(str::to_owned);
        }
    }

    /// For a value that `unknown_columns=ignore` would drop.
    pub fn reject_unknown(&mut self, at: At, field: Option<&str>, message: impl FnOnce() -> String) {
        self.offering(Some("unknown_columns"), |stage| stage.reject(at, field, Code::UnknownField, message));
    }

    /// Rejects a record of which nothing can be trusted, not even its key.
    pub fn reject_unreadable(&mut self, at: At, code: Code, message: String) {
        let filled = self.parsed.batch.nodes[0].columns.iter_mut().filter(|cells| cells.len() > at.row);
        filled.for_each(|cells| cells.put(at.row, Cell::Absent));
        self.distrust();
        self.refuse(code, None, message);
    }

    /// Notes that a rejected record's fields may not all have been found, so that no expression judges it.
    pub fn distrust(&mut self) {
        self.is_unplaced = true;
        let record = self.parsed.batch.records.len() - 1;
        self.parsed.unread.extend((0..self.plan.root().input_slots().end).map(|slot| (record, slot)));
    }

    fn refuse(&mut self, code: Code, place: Option<String>, message: String) {
        let message = match self.row_line {
            Some(line) => format!("On line {line}: {message}"),
            None => message,
        };
        self.reject =
            self.parsed.batch.records.last().map(|record| Reject::new(record, code, place, message));
    }
}
