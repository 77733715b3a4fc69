//! `group_by`: consecutive rows with equal values belong together.

use std::iter::Peekable;

use model::layout::Sheet;

use super::fits;
use super::syntax::{self, Unquoter};
use crate::cut::framing::{Piece, Pieces};
use crate::repair::marks;

/// A row with a delimiter too many or too few has its values either where the header says or shifted. It
/// belongs with its neighbours under either reading, or it would split their group in two.
pub struct Grouper {
    sheet: Sheet,
    fields: Vec<usize>,
    unquoter: Unquoter,
    /// The group's values under each reading. Empty where a reading does not apply.
    group: [Vec<u8>; 2],
    row: [Vec<u8>; 2],
    /// In a sheet of rejects, the place that the group's last row had in the original.
    index: Option<u64>,
}

impl Grouper {
    /// `fields` rise. `None` where each row stands alone.
    pub fn new(sheet: &Sheet, fields: &[usize]) -> Option<Self> {
        (!fields.is_empty()).then(|| Self {
            sheet: sheet.clone(),
            fields: fields.to_vec(),
            unquoter: Unquoter::new(sheet.delimiter),
            group: Default::default(),
            row: Default::default(),
            index: None,
        })
    }

    /// Whether a row belongs with those before it. Showing the same row again changes nothing.
    pub fn continues(&mut self, row: &str) -> bool {
        let fields = syntax::fields(row, self.sheet.delimiter);
        let (count, last) = fields.fold((0, ""), |(count, _), field| (count + 1, field));
        self.read(0, row, 0);
        self.row[1].clear();
        if !fits(&self.sheet, count, syntax::is_empty(last)) {
            self.read(1, row, count as isize - self.sheet.row_width() as isize);
        }
        let is_shared = |values: &Vec<u8>| !values.is_empty() && self.row.contains(values);
        // Records that lay apart stay apart, though those between them were not rejected.
        let index = marks::index(&self.sheet, row).filter(|_| self.fields == self.sheet.group_by());
        let was_near = self.index.zip(index).is_none_or(|(last, next)| last.abs_diff(next) <= 1);
        let continues = was_near && self.group.iter().any(is_shared);
        self.index = index.or(self.index.filter(|_| continues));
        if continues {
            self.group.iter_mut().filter(|values| !is_shared(values)).for_each(Vec::clear);
        } else {
            std::mem::swap(&mut self.group, &mut self.row);
        }
        continues
    }

    fn read(&mut self, reading: usize, row: &str, shift: isize) {
        let values = &mut self.row[reading];
        values.clear();
        let (mut fields, mut passed) = (syntax::fields(row, self.sheet.delimiter), 0);
        for place in self.fields.iter().filter_map(|field| field.checked_add_signed(shift)) {
            let text = self.unquoter.text(fields.nth(place - passed).unwrap_or_default());
            values.extend_from_slice(text.trim_ascii().as_bytes());
            // No text holds this byte.
            values.push(0xff);
            passed = place + 1;
        }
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
