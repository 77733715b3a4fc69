//! A sheet's fields as the columns of its rejects.

use model::layout::Sheet;

use crate::repair::{Column, Reading};

/// One for each field of the header.
pub fn columns(sheet: &Sheet, Reading { plan, options, .. }: &Reading) -> Vec<Column> {
    let mut slots = vec![Vec::new(); sheet.header.len()];
    for (node, draw) in sheet.nodes.iter().enumerate() {
        draw.bindings.iter().for_each(|binding| slots[binding.field].push((node, binding.column)));
    }
    sheet.header.iter().zip(slots).map(|(name, slots)| Column::new(name, &slots, plan, options)).collect()
}
