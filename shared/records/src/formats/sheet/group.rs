//! `group_by`: consecutive rows with equal values belong together.

use model::chunk::Chunk;
use model::layout::Sheet;

use super::dialect::{Dialect, Unquoter};
use super::{marks, syntax};
use crate::cut::Piece;

/// A row with a delimiter too many or too few has its values either where the header says or shifted. It
/// belongs with its neighbours under either reading, or it would split their group in two.
pub struct Grouper<D> {
    sheet: Sheet,
    fields: Vec<usize>,
    unquoter: Unquoter<D>,
    /// The group's values under each reading. Empty where a reading does not apply.
    group: [Vec<u8>; 2],
    row: [Vec<u8>; 2],
    /// In a sheet of rejects, the place that the group's last row had in the original.
    index: Option<u64>,
}

impl<D: Dialect> Grouper<D> {
    /// `fields` rise. `None` where each row stands alone.
    pub fn new(sheet: &Sheet, fields: &[usize]) -> Option<Self> {
        (!fields.is_empty()).then(|| Self {
            sheet: sheet.clone(),
            fields: fields.to_vec(),
            unquoter: Unquoter::new(),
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
        if !D::fits(&self.sheet, count, Some(last)) {
            self.read(1, row, count as isize - self.sheet.row_width() as isize);
        }
        let is_shared = |values: &Vec<u8>| !values.is_empty() && self.row.contains(values);
        // Records that lay apart stay apart, though those between them were not rejected.
        let index = marks::index::<D>(&self.sheet, row).filter(|_| self.fields == self.sheet.group_by());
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

/// Shows each record of a chunk as its rows, of which it has at least one, for as long as `visit` asks for more.
pub fn each_record<'a, D: Dialect>(
    chunk: &'a Chunk,
    sheet: &Sheet,
    mut visit: impl FnMut(&[Piece<'a>]) -> bool,
) {
    let (mut grouper, mut rows) = (Grouper::<D>::new(sheet, sheet.group_by()), Vec::new());
    let mut rest = syntax::rows(chunk, sheet.delimiter).peekable();
    while let Some(first) = rest.next() {
        rows.clear();
        rows.push(first);
        if let Some(grouper) = &mut grouper {
            grouper.continues(first.text);
            rows.extend(std::iter::from_fn(|| rest.next_if(|row| grouper.continues(row.text))));
        }
        if !visit(&rows) {
            break;
        }
    }
}

/// What `show` makes of the record at each of these indexes, which rise. One that the chunk lacks has no rows.
pub fn pick<D: Dialect, T>(
    chunk: &Chunk,
    sheet: &Sheet,
    indexes: &[u64],
    show: impl Fn(&[Piece<'_>], u64) -> T,
) -> Vec<T> {
    let (mut shown, mut index) = (Vec::new(), chunk.first_index);
    each_record::<D>(chunk, sheet, |rows| {
        shown.extend(indexes.binary_search(&index).is_ok().then(|| show(rows, index)));
        index += 1;
        shown.len() < indexes.len()
    });
    shown.extend(indexes[shown.len()..].iter().map(|&index| show(&[], index)));
    shown
}
