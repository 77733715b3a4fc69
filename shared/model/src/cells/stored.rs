//! A column as a batch or a page stores it.
//!
//! LZ4 is slow on lengths that alternate with values, and gains little, so they are set apart first. The first byte
//! tells the form. No length starts with a mark, so a column that fits no form is stored as it is.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Cell, Cells, MalformedCells};

/// Values of one width: that width, then the first byte of each, then the second byte of each, and so on.
const EVEN: u8 = 0x80;
const WIDEST_EVEN: usize = 16;
/// Short values: their count, then a byte for the length of each, then the values.
const SHORT: u8 = 0x81;
const SHORT_NULL: u8 = 0xfe;
const SHORT_ABSENT: u8 = 0xff;
/// Values of one width among NULLs or absent cells: as [`SHORT`], but with the values' bytes in the order of [`EVEN`].
const GAPPED: u8 = 0x82;

/// The width of a short column's values, if they have just one, and one that is worth setting bytes apart for.
fn common_width(lengths: &[u8]) -> Option<usize> {
    let mut widths = lengths.iter().filter(|&&length| length < SHORT_NULL).map(|&length| usize::from(length));
    widths.next().filter(|&width| (2..=WIDEST_EVEN).contains(&width) && widths.all(|other| other == width))
}

/// Turns rows of this width into columns.
fn transpose(bytes: &[u8], width: usize) -> Vec<u8> {
    let mut turned = Vec::with_capacity(bytes.len());
    (0..width).for_each(|place| turned.extend(bytes.chunks_exact(width).map(|row| row[place])));
    turned
}

impl Cells {
    fn to_even(&self) -> Option<Vec<u8>> {
        let width = self.get(0).value().map(<[u8]>::len).filter(|width| (1..=WIDEST_EVEN).contains(width))?;
        let cells = self.bytes.chunks_exact(4 + width);
        if cells.len() != self.len() || cells.clone().any(|cell| cell[..4] != self.bytes[..4]) {
            return None;
        }
        let mut stored = Vec::with_capacity(2 + width * self.len());
        stored.extend([EVEN, width as u8]);
        (4..4 + width).for_each(|place| stored.extend(cells.clone().map(|cell| cell[place])));
        Some(stored)
    }

    fn from_even(stored: &[u8]) -> Option<Self> {
        let (&width, planes) = stored.split_first()?;
        let size = 4 + usize::from(width);
        let count = planes.len().checked_div(width.into()).filter(|&count| count > 0)?;
        let mut bytes = vec![0; count * size];
        bytes.chunks_exact_mut(size).for_each(|cell| cell[3] = width);
        for (place, plane) in (4..size).zip(planes.chunks(count)) {
            bytes.chunks_exact_mut(size).zip(plane).for_each(|(cell, &byte)| cell[place] = byte);
        }
        let starts = (0..count).map(|row| (row * size) as u32).collect();
        (count * usize::from(width) == planes.len()).then_some(Self { bytes, starts })
    }

    fn to_short(&self) -> Option<Vec<u8>> {
        let mut stored = Vec::with_capacity(5 + self.bytes.len());
        stored.push(SHORT);
        stored.extend((self.len() as u32).to_be_bytes());
        stored.resize(5 + self.len(), 0);
        for (row, cell) in self.iter().enumerate() {
            stored[5 + row] = match cell {
                Cell::Absent => SHORT_ABSENT,
                Cell::Null => SHORT_NULL,
                Cell::Value(value) => u8::try_from(value.len()).ok().filter(|&length| length < SHORT_NULL)?,
            };
            stored.extend_from_slice(cell.value().unwrap_or_default());
        }
        let (lengths, values) = stored[5..].split_at_mut(self.len());
        if let Some(width) = common_width(lengths) {
            values.copy_from_slice(&transpose(values, width));
            stored[0] = GAPPED;
        }
        Some(stored).filter(|_| !self.is_empty())
    }

    fn from_short(stored: &[u8], is_gapped: bool) -> Option<Self> {
        let (count, rest) = stored.split_first_chunk()?;
        let (lengths, values) = rest.split_at_checked(u32::from_be_bytes(*count) as usize)?;
        if !is_gapped {
            return Self::from_lengths(lengths, values);
        }
        let width = common_width(lengths).filter(|&width| values.len() % width == 0)?;
        Self::from_lengths(lengths, &transpose(values, values.len() / width))
    }

    fn from_lengths(lengths: &[u8], mut values: &[u8]) -> Option<Self> {
        let mut cells = Self {
            bytes: Vec::with_capacity(4 * lengths.len() + values.len()),
            starts: Vec::with_capacity(lengths.len()),
        };
        for &length in lengths {
            match length {
                SHORT_ABSENT => cells.push(Cell::Absent),
                SHORT_NULL => cells.push(Cell::Null),
                length => cells.push(Cell::Value(values.split_off(..length.into())?)),
            }
        }
        values.is_empty().then_some(cells)
    }

    fn to_stored(&self) -> Cow<'_, [u8]> {
        self.to_even().or_else(|| self.to_short()).map_or(Cow::Borrowed(&self.bytes), Cow::Owned)
    }

    fn from_stored(stored: &[u8]) -> Result<Self, MalformedCells> {
        match stored.split_first() {
            Some((&EVEN, rest)) => Self::from_even(rest).ok_or(MalformedCells),
            Some((&form @ (SHORT | GAPPED), rest)) => {
                Self::from_short(rest, form == GAPPED).ok_or(MalformedCells)
            }
            _ => Self::from_bytes(stored.to_vec()),
        }
    }
}

impl Serialize for Cells {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_stored())
    }
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(serde_bytes::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every column of up to three of these cells.
    fn columns() -> Vec<Cells> {
        let bytes: Vec<u8> = (0..=255).rev().collect();
        let values = [0, 1, 2, 4, 16, 17, 253, 254, 255, 256].map(|length| Cell::Value(&bytes[..length]));
        let cells = [&[Cell::Absent, Cell::Null, Cell::Value(b"\0\0\0\x04")], &values[..]].concat();
        let mut columns = vec![Cells::default()];
        for at in 0..1 + cells.len() + cells.len().pow(2) {
            let longer: Vec<Cells> =
                cells.iter().map(|&cell| columns[at].iter().chain([cell]).collect()).collect();
            columns.extend(longer);
        }
        columns
    }

    #[test]
    fn every_form_gives_its_cells_back() {
        let mut marks = std::collections::BTreeSet::new();
        for cells in columns() {
            marks.extend(cells.to_stored().first().copied());
            assert_eq!(Cells::from_stored(&cells.to_stored()).unwrap(), cells);
            // As earlier releases stored it.
            assert_eq!(Cells::from_stored(cells.as_bytes()).unwrap(), cells);
        }
        assert_eq!(Vec::from_iter(marks), [0, EVEN, SHORT, GAPPED, 0xff]);
    }

    #[test]
    fn a_damaged_column_is_refused() {
        let damaged: [&[u8]; 10] = [
            &[EVEN],
            &[EVEN, 0, 1],
            &[EVEN, 2, 1, 2, 3],
            &[SHORT, 0, 0, 0, 2, 0],
            &[SHORT, 0, 0, 0, 1, 2, b'a'],
            &[SHORT, 0, 0, 0, 1, 0, b'a'],
            &[GAPPED, 0, 0, 0, 1, SHORT_NULL],
            &[GAPPED, 0, 0, 0, 1, 2],
            &[GAPPED, 0, 0, 0, 1, 2, 1, 2, 3],
            &[GAPPED, 0, 0, 0, 2, 2, 4, 1, 2, 3, 4, 5, 6],
        ];
        for stored in damaged {
            assert!(Cells::from_stored(stored).is_err(), "{stored:?}");
        }
    }
}
