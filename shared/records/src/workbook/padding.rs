//! Finds the cells whose format pads them with zeros, as `00000` does a postal code.

use std::collections::{HashMap, VecDeque};

use calamine::XlsxError;

use super::Book;

const MOST_DIGITS: usize = 32;

/// Consecutive rows of one column.
struct Run {
    first: u32,
    last: u32,
    digits: usize,
}

#[derive(Default)]
pub struct Padding {
    by_column: HashMap<u32, VecDeque<Run>>,
}

impl Padding {
    /// calamine gives a cell's style or its formula, but not both, so this takes a pass of its own. Only a
    /// workbook with such a format pays for it.
    pub fn find(book: &mut Book, sheet: &str) -> Result<Self, XlsxError> {
        let mut cells = book.worksheet_cells_reader(sheet)?;
        let zeros = |code: &str| {
            (code.bytes().all(|byte| byte == b'0') && (2..=MOST_DIGITS).contains(&code.len()))
                .then_some(code.len())
        };
        let by_style: Vec<_> =
            cells.styles().iter().map(|style| zeros(&style.number_format.as_ref()?.format_code)).collect();
        let mut padding = Self::default();
        if by_style.iter().all(Option::is_none) {
            return Ok(padding);
        }
        while let Some((row, column, style)) = cells.next_style_id()? {
            let Some(&Some(digits)) = by_style.get(style) else { continue };
            let runs = padding.by_column.entry(column).or_default();
            match runs.back_mut() {
                Some(run) if run.digits == digits && row.checked_sub(1) == Some(run.last) => run.last = row,
                _ => runs.push_back(Run { first: row, last: row, digits }),
            }
        }
        Ok(padding)
    }

    /// Rows must be asked for in order.
    pub fn digits(&mut self, (row, column): (u32, u32)) -> usize {
        let Some(runs) = self.by_column.get_mut(&column) else { return 0 };
        while runs.pop_front_if(|run| run.last < row).is_some() {}
        runs.front().filter(|run| run.first <= row).map_or(0, |run| run.digits)
    }
}
