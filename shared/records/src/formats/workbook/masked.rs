//! Finds the cells of a sheet whose format is a [`Mask`].

use std::collections::{HashMap, VecDeque};

use calamine::XlsxError;

use super::archive::Book;
use super::mask::Mask;

/// Consecutive rows of one column.
struct Run {
    first: u32,
    last: u32,
    mask: usize,
}

#[derive(Default)]
pub struct Masked {
    masks: Vec<Mask>,
    by_column: HashMap<u32, VecDeque<Run>>,
}

impl Masked {
    /// calamine gives a cell's style or its formula, but not both, so this takes a pass of its own. Only a
    /// workbook with such a format pays for it.
    pub fn find(book: &mut Book, sheet: &str) -> Result<Self, XlsxError> {
        let mut cells = book.worksheet_cells_reader(sheet)?;
        let (mut masked, mut by_code, mut by_style) = (Self::default(), HashMap::new(), Vec::new());
        for style in cells.styles() {
            let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
            by_style.push(*by_code.entry(code).or_insert_with(|| {
                masked.masks.push(Mask::parse(code)?);
                Some(masked.masks.len() - 1)
            }));
        }
        if masked.masks.is_empty() {
            return Ok(masked);
        }
        while let Some((row, column, style)) = cells.next_style_id()? {
            let Some(&Some(mask)) = by_style.get(style) else { continue };
            let runs = masked.by_column.entry(column).or_default();
            match runs.back_mut() {
                Some(run) if run.mask == mask && row.checked_sub(1) == Some(run.last) => run.last = row,
                _ => runs.push_back(Run { first: row, last: row, mask }),
            }
        }
        Ok(masked)
    }

    /// Rows must be asked for in order.
    pub fn mask(&mut self, (row, column): (u32, u32)) -> Option<&Mask> {
        let runs = self.by_column.get_mut(&column)?;
        while runs.pop_front_if(|run| run.last < row).is_some() {}
        runs.front().filter(|run| run.first <= row).map(|run| &self.masks[run.mask])
    }
}
