//! `group_by`: consecutive rows with equal values belong together.

use std::iter::Peekable;

use model::layout::Sheet;

use super::syntax::{self, Unquoter};
use crate::framing::{Piece, Pieces};

pub struct Grouper {
    /// In rising order.
    fields: Vec<usize>,
    delimiter: u8,
    unquoter: Unquoter,
    previous: Vec<u8>,
    present: Vec<u8>,
}

impl Grouper {
    /// `None` where each row stands alone.
    pub fn new(sheet: &Sheet, fields: &[usize]) -> Option<Self> {
        (!fields.is_empty()).then(|| Self {
            fields: fields.to_vec(),
            delimiter: sheet.delimiter,
            unquoter: Unquoter::new(sheet.delimiter),
            previous: Vec::new(),
            present: Vec::new(),
        })
    }

    /// Whether a row has the same values as the last one shown.
    pub fn continues(&mut self, row: &str) -> bool {
        std::mem::swap(&mut self.previous, &mut self.present);
        self.present.clear();
        let (mut fields, mut passed) = (syntax::fields(row, self.delimiter), 0);
        for &field in &self.fields {
            let text = self.unquoter.text(fields.nth(field - passed).unwrap_or_default());
            self.present.extend_from_slice(text.trim_ascii().as_bytes());
            // No text holds this byte.
            self.present.push(0xff);
            passed = field + 1;
        }
        self.present == self.previous
    }
}

/// A chunk's records, each as its rows.
pub struct Groups<'a> {
    pieces: Peekable<Pieces<'a>>,
    grouper: Option<Grouper>,
    rows: Vec<Piece<'a>>,
}

impl<'a> Groups<'a> {
    pub fn new(pieces: Pieces<'a>, sheet: &Sheet) -> Self {
        Self { pieces: pieces.peekable(), grouper: Grouper::new(sheet, sheet.group_by()), rows: Vec::new() }
    }

    /// Never empty.
    pub fn next_record(&mut self) -> Option<&[Piece<'a>]> {
        let first = self.pieces.next()?;
        self.rows.clear();
        self.rows.push(first);
        if let Some(grouper) = &mut self.grouper {
            grouper.continues(first.text);
            while let Some(row) = self.pieces.next_if(|row| grouper.continues(row.text)) {
                self.rows.push(row);
            }
        }
        Some(&self.rows)
    }
}
