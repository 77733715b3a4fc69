//! The values by which a key tells rows apart.

use crate::catalog::{Index, IndexPart, Kind};
use crate::plan::Node;

#[derive(Clone, Copy, Debug)]
pub enum KeyPart<'a> {
    Column(usize),
    Expression(&'a IndexPart),
}

impl Node {
    /// Once the key is chosen.
    pub fn is_in_key(&self, column: usize) -> bool {
        self.matching.columns().contains(&column)
    }

    pub fn is_in_named_key(&self, column: usize) -> bool {
        self.named_key.as_ref().is_some_and(|key| key.contains(&column))
    }

    /// Whether records are matched or ranked by this column, so that its value is never a stand-in.
    pub fn matches_or_ranks_by(&self, column: usize) -> bool {
        self.is_in_key(column) || self.newer == Some(column)
    }

    /// The key's index, if that is on expressions.
    pub fn expression_index(&self) -> Option<&Index> {
        self.key_index().filter(|index| !index.parts.is_empty())
    }

    /// What a record and a row of the scope must have in common to match.
    pub fn key_parts(&self) -> Vec<KeyPart<'_>> {
        let Some(index) = self.expression_index() else {
            return self.staged_key().into_iter().map(KeyPart::Column).collect();
        };
        let parts = index.parts.iter().filter_map(|part| match part.columns[..] {
            [column] if part.is_column => self.fills[column].is_staged().then_some(KeyPart::Column(column)),
            _ => Some(KeyPart::Expression(part)),
        });
        parts.collect()
    }

    /// Whether an update leaves this column alone for being in the key. Where an expression takes a part of a value,
    /// as of a document or a timestamp, the rest is data to write. Any other value keeps its stored spelling.
    pub fn is_identified_by(&self, column: usize) -> bool {
        use Kind::*;
        let kind = &self.table.columns[column].value_type.kind;
        let has_parts =
            matches!(kind, Json | Array(_) | Composite(_) | Range(_) | Timestamp(_) | TimestampTz(_) | Other);
        self.key_needs(column) || !has_parts && self.is_in_key(column)
    }

    /// Whether a record has no key without a value in this column. An expression may make something of a NULL.
    pub fn key_needs(&self, column: usize) -> bool {
        match self.expression_index() {
            Some(index) => index.parts.iter().any(|part| part.is_column && part.columns == [column]),
            None => self.is_in_key(column),
        }
    }
}
