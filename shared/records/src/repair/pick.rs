//! Finding rejected records in their chunk.

use model::chunk::Chunk;
use model::layout::Layout;

use crate::cut::framing::{Piece, Pieces};
use crate::sheet::Groups;

/// The records at these indexes, which rise. Each is its rows, or one piece of JSON.
pub fn pick<'a>(chunk: &'a Chunk, layout: &Layout, indexes: &[u64]) -> Vec<Vec<Piece<'a>>> {
    let Some(pieces) = Pieces::of(chunk, layout) else { return Vec::new() };
    let is_wanted = |index: &u64| indexes.binary_search(index).is_ok();
    let Layout::Csv(sheet) = layout else {
        let wanted = pieces.zip(chunk.first_index..).filter(|(_, index)| is_wanted(index));
        return wanted.map(|(piece, _)| vec![piece]).collect();
    };
    let (mut groups, mut all) = (Groups::new(pieces, sheet), chunk.first_index..);
    let records = std::iter::from_fn(|| {
        let rows = groups.next_record()?;
        Some(all.next().filter(is_wanted).map(|_| rows.to_vec()))
    });
    records.flatten().take(indexes.len()).collect()
}
