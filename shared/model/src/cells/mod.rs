//! One column of staged values, laid out as the elements of a binary PostgreSQL array.

mod stored;

use std::ops::Range;

const NULL: i32 = -1;
const ABSENT: i32 = -2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell<'a> {
    /// The record has no such field: the stored value stays, or the default applies.
    Absent,
    Null,
    Value(&'a [u8]),
}

impl<'a> Cell<'a> {
    pub fn value(self) -> Option<&'a [u8]> {
        if let Self::Value(bytes) = self { Some(bytes) } else { None }
    }

    /// As `==`, but with no call to `memcmp` for the widths of numbers and times, where it costs more than it compares.
    #[inline]
    pub fn equals(self, other: Cell<'_>) -> bool {
        match (self, other) {
            (Self::Value(own), Cell::Value(other))
                if own.len() == other.len() && (4..=8).contains(&own.len()) =>
            {
                own.first_chunk::<4>() == other.first_chunk() && own.last_chunk::<4>() == other.last_chunk()
            }
            (Self::Value(own), Cell::Value(other))
                if own.len() == other.len() && (9..=16).contains(&own.len()) =>
            {
                own.first_chunk::<8>() == other.first_chunk() && own.last_chunk::<8>() == other.last_chunk()
            }
            _ => self == other,
        }
    }
}

/// Each cell is a big-endian length and that many bytes. Rows past the end are absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error("a cell's length runs past the end of its column")]
pub struct MalformedCells;

impl Cells {
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, MalformedCells> {
        let (mut starts, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            let length = i32::from_be_bytes(*bytes[at..].first_chunk().ok_or(MalformedCells)?);
            starts.push(at as u32);
            at += 4 + length.max(0) as usize;
        }
        if at == bytes.len() { Ok(Self { bytes, starts }) } else { Err(MalformedCells) }
    }

    /// Empty, with room for as much as the others hold.
    pub fn like(others: &Self) -> Self {
        Self {
            bytes: Vec::with_capacity(others.bytes.len() * 9 / 8),
            starts: Vec::with_capacity(others.len()),
        }
    }

    /// These rows, one after the other, with an absent cell for each None. Neighbours are copied together.
    pub fn pick(&self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        let (mut picked, mut run) = (Self::default(), 0..0);
        let mut rows = rows.map(|row| row.filter(|&row| row < self.len())).enumerate();
        let mut first = 0;
        loop {
            match rows.next() {
                Some((_, None)) => {}
                Some((at, Some(row))) if row == run.end && at == first + run.len() => run.end += 1,
                next => {
                    picked.put_run(first, self, run);
                    let Some((at, Some(row))) = next else { return picked };
                    (first, run) = (at, row..row + 1);
                }
            }
        }
    }

    fn put_run(&mut self, at: usize, from: &Self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        self.resize(at);
        let (start, base) = (from.starts[rows.start], self.bytes.len() as u32);
        self.bytes.extend_from_slice(from.bytes_of(rows.clone()));
        self.starts.extend(from.starts[rows].iter().map(|own| own - start + base));
    }

    fn bytes_of(&self, rows: Range<usize>) -> &[u8] {
        let at = |row| self.starts.get(row).map_or(self.bytes.len(), |&start| start as usize);
        &self.bytes[at(rows.start)..at(rows.end)]
    }

    /// These rows as an array's elements, in as few pieces as they allow. An absent cell is NULL there.
    pub fn elements<'a>(&'a self, rows: &'a [usize]) -> impl Iterator<Item = &'a [u8]> {
        const NO_VALUE: &[u8] = &NULL.to_be_bytes();
        let is_given = |row| self.get(row) != Cell::Absent;
        rows.chunk_by(move |&row, &next| next == row + 1 && is_given(row) && is_given(next)).map(move |run| {
            if is_given(run[0]) { self.bytes_of(run[0]..run[0] + run.len()) } else { NO_VALUE }
        })
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Cell<'_> {
        let Some(&start) = self.starts.get(row) else { return Cell::Absent };
        let Some((length, rest)) = self.bytes[start as usize..].split_first_chunk() else {
            return Cell::Absent;
        };
        match i32::from_be_bytes(*length) {
            NULL => Cell::Null,
            ..0 => Cell::Absent,
            length => Cell::Value(&rest[..length as usize]),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cell<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        self.starts.push(self.bytes.len() as u32);
        match cell {
            Cell::Absent => self.bytes.extend_from_slice(&ABSENT.to_be_bytes()),
            Cell::Null => self.bytes.extend_from_slice(&NULL.to_be_bytes()),
            Cell::Value(value) => {
                self.bytes.extend_from_slice(&(value.len() as i32).to_be_bytes());
                self.bytes.extend_from_slice(value);
            }
        }
    }

    /// Drops the cells from `row` on.
    pub fn truncate(&mut self, row: usize) {
        if let Some(&start) = self.starts.get(row) {
            self.bytes.truncate(start as usize);
            self.starts.truncate(row);
        }
    }

    /// Makes `cell` the last one, at `row`. Rows passed over are absent.
    ///
    /// Always inlined, so that a value of a known size is stored without a call.
    #[inline(always)]
    pub fn put(&mut self, row: usize, cell: Cell<'_>) {
        if self.len() != row {
            self.resize(row);
        }
        self.push(cell);
    }

    fn resize(&mut self, rows: usize) {
        self.truncate(rows);
        while self.len() < rows {
            self.push(Cell::Absent);
        }
    }
}

impl<'a> FromIterator<Cell<'a>> for Cells {
    fn from_iter<I: IntoIterator<Item = Cell<'a>>>(iter: I) -> Self {
        let mut cells = Self::default();
        iter.into_iter().for_each(|cell| cells.push(cell));
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_no_other_whatever_byte_differs() {
        for length in 0..20 {
            let own = vec![7; length];
            assert!(Cell::Value(&own).equals(Cell::Value(&own.clone())));
            assert!(!Cell::Value(&own).equals(Cell::Value(&vec![7; length + 1])));
            assert!(!Cell::Value(&own).equals(Cell::Null));
            for place in 0..length {
                let mut other = own.clone();
                other[place] = 8;
                assert!(!Cell::Value(&own).equals(Cell::Value(&other)), "{place} of {length}");
            }
        }
    }

    #[test]
    fn null_absent_and_empty_stay_apart() {
        let mut cells = Cells::default();
        cells.put(1, Cell::Null);
        cells.put(2, Cell::Value(b"replaced"));
        cells.put(2, Cell::Value(b""));
        let read = Cells::from_bytes(cells.as_bytes().to_vec()).unwrap();
        assert_eq!(
            [0, 1, 2, 3].map(|row| read.get(row)),
            [Cell::Absent, Cell::Null, Cell::Value(b""), Cell::Absent]
        );
    }

    #[test]
    fn picked_rows_keep_their_cells_whatever_runs_they_make() {
        let cells: Cells =
            [Cell::Value(b"a"), Cell::Null, Cell::Value(b"ccc"), Cell::Value(b"")].into_iter().collect();
        let rows = [None, Some(1), Some(2), None, Some(3), Some(9), Some(0), Some(1), Some(0), None];
        let picked = cells.pick(rows.into_iter());
        for (at, row) in rows.into_iter().enumerate() {
            assert_eq!(picked.get(at), row.map_or(Cell::Absent, |row| cells.get(row)), "at {at}");
        }
    }

    #[test]
    fn absent_cells_are_null_among_an_arrays_elements() {
        let cells: Cells =
            [Cell::Value(b"a"), Cell::Null, Cell::Absent, Cell::Value(b"d")].into_iter().collect();
        let bytes = Vec::from_iter(cells.elements(&[0, 1, 2, 3, 4, 0])).concat();
        let (a, d) = (Cell::Value(b"a"), Cell::Value(b"d"));
        assert!(Cells::from_bytes(bytes).unwrap().iter().eq([a, Cell::Null, Cell::Null, d, Cell::Null, a]));
    }

    #[test]
    fn a_cut_off_column_is_refused() {
        assert!(Cells::from_bytes(vec![0, 0, 0, 9, 1]).is_err());
    }
}
