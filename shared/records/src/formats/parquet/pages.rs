//! A column's pages, checked before the library sets memory aside on their word.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use super::lengths;

/// What a row group's pages may take beyond the footer's word, as not every writer counts a column's bytes right.
const SPARE_BYTES: u64 = 256 << 20;
/// A delta-encoded text's length, once it is decoded.
const LENGTH_BYTES: u64 = 4;
/// In Thrift's compact protocol: the next field is an `i32`.
const NEXT_I32: u8 = 0x15;
const TOO_LARGE: &str = "a page is larger than its column";

pub struct Pages {
    reader: SerializedPageReader<Headers>,
    column: ColumnChunkMetaData,
    most_bytes: u64,
}

/// The file, for a reader that asks it for a stream only where a page's header starts.
struct Headers {
    file: Arc<File>,
    most_bytes: u64,
}

impl Length for Headers {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for Headers {
    type T = <File as ChunkReader>::T;

    /// A header starts with the page's type and its unpacked size, which Thrift writes as postcard does.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut header = [0; 12];
        self.file.read_at(&mut header, start)?;
        match postcard::from_bytes::<(u8, i32, u8, i32)>(&header) {
            Ok((NEXT_I32, _, NEXT_I32, size)) if u64::from(size.unsigned_abs()) > self.most_bytes => {
                Err(fault(TOO_LARGE))
            }
            _ => self.file.get_read(start),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

fn fault(cause: &str) -> ParquetError {
    ParquetError::General(cause.to_owned())
}

/// What the footer says that a column takes when it is unpacked. The limits are held against this, and pages too.
pub fn declared_bytes(column: &ColumnChunkMetaData) -> u64 {
    let has_lengths = column
        .encodings()
        .any(|encoding| matches!(encoding, Encoding::DELTA_LENGTH_BYTE_ARRAY | Encoding::DELTA_BYTE_ARRAY));
    let lengths = if has_lengths { column.num_values().unsigned_abs() } else { 0 };
    column.uncompressed_size().unsigned_abs().saturating_add(lengths.saturating_mul(LENGTH_BYTES))
}

impl Pages {
    pub fn open(file: &Arc<File>, group: &RowGroupMetaData, place: usize) -> Result<Self> {
        let column = group.column(place).clone();
        let most_bytes = declared_bytes(&column).saturating_add(SPARE_BYTES / group.num_columns() as u64);
        let headers = Arc::new(Headers { file: file.clone(), most_bytes });
        let reader = SerializedPageReader::new(headers, &column, group.num_rows().try_into()?, None)?;
        Ok(Self { reader, column, most_bytes })
    }

    fn check(&self, page: Page) -> Result<Page> {
        let values = u64::from(page.num_values());
        // A value takes a byte or more, but for the two booleans.
        if page.is_dictionary_page() && values > page.buffer().len() as u64 + 2 {
            return Err(fault("a dictionary lacks some of its values"));
        }
        match lengths::claimed(&page, self.column.column_descr()).filter(|&claimed| claimed <= values) {
            None => Err(fault("a page lacks some of its values")),
            Some(claimed) if claimed * LENGTH_BYTES > self.most_bytes => Err(fault(TOO_LARGE)),
            Some(_) => Ok(page),
        }
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.reader.get_next_page()?.map(|page| self.check(page)).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.reader.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
