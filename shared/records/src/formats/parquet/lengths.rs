//! The lists of lengths that start a page of delta-encoded text. The library sets memory aside for as many as they claim.

use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

/// A list's header. Its numbers are written as postcard writes them.
#[derive(serde::Deserialize)]
struct Header {
    block_size: u64,
    miniblocks: usize,
    count: u64,
    _first: i64,
}

/// The most lengths that any list of the page claims. None if the page ends before one does.
pub fn claimed(page: &Page, column: &ColumnDescriptor) -> Option<u64> {
    let has_prefixes = match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => false,
        Encoding::DELTA_BYTE_ARRAY => true,
        _ => return Some(0),
    };
    let values = after_levels(page, column)?;
    if values.is_empty() {
        return Some(0);
    }
    let (first, blocks) = postcard::take_from_bytes::<Header>(values).ok()?;
    if !has_prefixes {
        return Some(first.count);
    }
    let (second, _) = postcard::take_from_bytes::<Header>(after_blocks(&first, blocks)?).ok()?;
    Some(first.count.max(second.count))
}

fn after_levels<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<&'a [u8]> {
    match *page {
        Page::DataPage { ref buf, num_values, rep_level_encoding, def_level_encoding, .. } => {
            let levels =
                [(column.max_rep_level(), rep_level_encoding), (column.max_def_level(), def_level_encoding)];
            levels.into_iter().filter(|&(most, _)| most > 0).try_fold(&buf[..], |rest, (most, encoding)| {
                if encoding != Encoding::RLE {
                    return rest.get((num_values as usize * (most.ilog2() as usize + 1)).div_ceil(8)..);
                }
                let (length, rest) = rest.split_first_chunk()?;
                rest.get(u32::from_le_bytes(*length) as usize..)
            })
        }
        Page::DataPageV2 { ref buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            buf.get(rep_levels_byte_len as usize + def_levels_byte_len as usize..)
        }
        Page::DictionaryPage { .. } => Some(&[]),
    }
}

/// A block is its least delta, the bit width of each miniblock, and those miniblocks that are needed.
fn after_blocks<'a>(header: &Header, mut rest: &'a [u8]) -> Option<&'a [u8]> {
    let per_miniblock = header.block_size.checked_div(header.miniblocks as u64)?;
    let mut left = header.count.saturating_sub(1);
    while left > 0 {
        let widths;
        (widths, rest) =
            postcard::take_from_bytes::<i64>(rest).ok()?.1.split_at_checked(header.miniblocks)?;
        for &width in widths {
            if left > 0 {
                rest = rest.get(usize::try_from(per_miniblock.checked_mul(width.into())? / 8).ok()?..)?;
                left = left.saturating_sub(per_miniblock);
            }
        }
    }
    Some(rest)
}
