//! What is checked of a file's end, where the library would go on regardless.

use std::fs::File;
use std::os::unix::fs::FileExt;

use model::Code;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use crate::error::ReadError;

/// It is read whole.
const LARGEST_FOOTER: u32 = 32 << 20;
/// One file's last bytes, and the first of the next.
const JOINT: &[u8] = b"PAR1PAR1\x15";
const WINDOW: usize = 1 << 20;

/// Where the footer starts. A file ends with its footer's length, and the magic.
pub fn footer_start(file: &File, length: u64) -> Result<u64, ReadError> {
    let mut end = [[0; 4]; 2];
    file.read_at(end.as_flattened_mut(), length.saturating_sub(8))?;
    let footer = u32::from_le_bytes(end[0]);
    if &end[1] != b"PAR1" || footer <= LARGEST_FOOTER {
        return Ok(length.saturating_sub(8 + u64::from(footer)));
    }
    let message = format!(
        "The Parquet file's footer is past the limit of {} MiB. Write it with larger row groups.",
        LARGEST_FOOTER >> 20
    );
    Err(ReadError::file(Code::UnsupportedFile, message))
}

/// Of files that were joined end to end, the last one's footer would be taken to describe the first one's pages.
pub fn refuse_joined(file: &File, about: &ParquetMetaData, footer_start: u64) -> Result<(), ReadError> {
    let end = |column: &ColumnChunkMetaData| {
        let start =
            column.dictionary_page_offset().filter(|&start| start > 0).unwrap_or(column.data_page_offset());
        start.saturating_add(column.compressed_size()).unsigned_abs()
    };
    let columns = about.row_groups().iter().flat_map(|group| group.columns());
    let (pages_end, mut window) = (columns.map(end).max().unwrap_or(0), vec![0; WINDOW + JOINT.len()]);
    for start in (pages_end..footer_start).step_by(WINDOW) {
        let window = &mut window[..(footer_start + 1 - start).min((WINDOW + JOINT.len()) as u64) as usize];
        file.read_exact_at(window, start)?;
        if memchr::memmem::find(window, JOINT).is_some() {
            let message =
                "The file is several Parquet files joined end to end. Send them apart, or in a zip as a set.";
            return Err(ReadError::file(Code::DamagedParquet, message));
        }
    }
    Ok(())
}
