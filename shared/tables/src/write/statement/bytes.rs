//! A shortcut for the server's verdict, from the bytes of one column. It must agree with it, or else leave the row to it.

use std::borrow::Cow;

use model::catalog::Kind;
use model::cells::{Cell, Cells};

use crate::staging::push_rank;
use crate::write::frame::Frame;
use crate::write::rules::{Rule, Verdict, rule};

/// How one column is judged.
pub struct Judge<'a> {
    pub column: usize,
    /// The frame's cells as they are, and as an update takes them.
    given: &'a Cells,
    new: Cow<'a, Cells>,
    kind: &'a Kind,
    test: Test,
}

#[derive(Clone, Copy, PartialEq)]
enum Test {
    Value,
    ValueIfNull,
    Version,
    Mark,
}

impl<'a> Judge<'a> {
    pub fn of(frame: &'a Frame<'a>, column: usize) -> Self {
        let node = frame.node();
        let test = match rule(node, column) {
            _ if node.newer == Some(column) => Test::Version,
            _ if node.soft_delete() == Some(column) => Test::Mark,
            Rule::FillNull => Test::ValueIfNull,
            _ => Test::Value,
        };
        let (given, new) = (&frame.columns[column], frame.all_for_update(column));
        Self { column, given, new, kind: &node.table.columns[column].value_type.kind, test }
    }

    /// Whether its verdict can overrule a difference in another column.
    pub fn can_overrule(&self) -> bool {
        matches!(self.test, Test::Version | Test::Mark)
    }

    #[inline]
    pub fn verdict(&self, old: Cell<'_>, row: usize) -> Verdict {
        let new = self.new.get(row);
        match (self.test, old) {
            (Test::Mark, Cell::Null | Cell::Value([0])) => Verdict::Same,
            (Test::Mark, _) => Verdict::Marked,
            (Test::ValueIfNull, Cell::Value(_)) => Verdict::Same,
            _ if new.equals(old) => Verdict::Same,
            (Test::Version, Cell::Value(old)) if self.is_above(old, self.given.get(row)) => Verdict::Stale,
            _ => self.difference(new),
        }
    }

    /// Of a cell whose bytes are not the stored ones.
    fn difference(&self, new: Cell<'_>) -> Verdict {
        match (self.kind, new) {
            (_, Cell::Absent) => Verdict::Same,
            // NaN and the infinities, whose other bytes mean nothing.
            (Kind::Numeric(_), Cell::Value([_, _, _, _, 0xc0..=0xff, ..])) => Verdict::Unknown,
            // The bytes may be two spellings of one stored value.
            (Kind::Text { padded: true, .. }, _) => Verdict::Unknown,
            _ if self.kind.is_read_by_server() => Verdict::Unknown,
            _ => Verdict::Differs,
        }
    }

    fn is_above(&self, old: &[u8], new: Cell<'_>) -> bool {
        let rank = |version| {
            let mut rank = Vec::new();
            push_rank(&mut rank, version, self.kind);
            rank
        };
        new.value().is_none_or(|new| rank(old) > rank(new))
    }
}
