//! A file's records as chunks. Memory holds one page of each column, and a batch of its values.

use std::fs::File;
use std::sync::Arc;

use model::chunk::Chunk;
use model::layout::LeafUse;
use model::limits::{Limits, SAMPLE_BYTES};
use model::{Code, Notice};
use parquet::column::reader::get_column_reader;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::assemble::Assembler;
use super::column::Column;
use super::ends;
use super::fault::{damaged, guarded};
use super::pages::{Pages, declared_bytes};
use super::schema::Schema;
use crate::cut::Cut;
use crate::error::ReadError;
use crate::open::TextWindow;

const BATCH_RECORDS: u64 = 1024;
const BATCH_BYTES: u64 = 1 << 20;

pub struct Records {
    file: Arc<File>,
    footer: ParquetMetaData,
    pub schema: Schema,
    uses: Vec<LeafUse>,
    limits: Limits,
    next_group: usize,
    columns: Vec<Column>,
    batch_size: u64,
    /// The records that are left in the batch, and in the row group after it.
    in_batch: usize,
    in_group: u64,
    /// The records and bytes that have been cut.
    records: u64,
    bytes: u64,
}

impl Records {
    pub fn open(original: TextWindow) -> Result<Self, ReadError> {
        let limits = original.limits;
        let file = original.into_file()?;
        let packed = file.metadata()?.len();
        let footer_start = ends::footer_start(&file, packed)?;
        let footer = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&file))?;
        ends::refuse_joined(&file, &footer, footer_start)?;
        let schema = Schema::of(footer.file_metadata().schema(), &limits)?;
        if schema.leaves.len() > limits.columns {
            let message = format!(
                "The file is past the limit of {} columns. Remove some, or raise LONGSHORE_MAX_COLUMNS.",
                limits.columns
            );
            return Err(ReadError::file(Code::TooManyColumns, message));
        }
        let declared = |size: fn(&RowGroupMetaData) -> u64| {
            footer.row_groups().iter().map(size).fold(0, u64::saturating_add)
        };
        ReadError::unless_within(declared(bytes_in), packed, &limits)?;
        // A run of one value takes next to no room in a page, and a byte for each in a chunk.
        if declared(values_in) > limits.decompressed_bytes {
            return Err(ReadError::decompressed_too_large(&limits));
        }
        let uses = vec![LeafUse::None; schema.leaves.len()];
        let (next_group, columns, batch_size, in_batch, in_group, records, bytes) = Default::default();
        Ok(Self {
            file: Arc::new(file),
            footer,
            schema,
            uses,
            limits,
            next_group,
            columns,
            batch_size,
            in_batch,
            in_group,
            records,
            bytes,
        })
    }

    pub fn take_uses(&mut self, uses: &[LeafUse]) {
        self.uses.iter_mut().zip(uses).for_each(|(own, given)| *own = *given);
    }

    /// Whether there is a further record. If so, it is in the batch.
    fn has_more(&mut self) -> Result<bool, Notice> {
        if self.in_batch > 0 {
            return Ok(true);
        }
        while self.in_group == 0 {
            self.columns.clear();
            if self.next_group == self.footer.num_row_groups() {
                return Ok(false);
            }
            self.open_group()?;
        }
        let wanted = self.in_group.min(self.batch_size) as usize;
        for column in &mut self.columns {
            if guarded(|| column.read(wanted))? != wanted {
                return Err(damaged("a column lacks some of its records"));
            }
        }
        (self.in_batch, self.in_group) = (wanted, self.in_group - wanted as u64);
        Ok(true)
    }

    fn open_group(&mut self) -> Result<(), Notice> {
        let about = self.footer.row_group(self.next_group);
        let reader = |place| {
            let pages = Pages::open(&self.file, about, place)?;
            Ok(get_column_reader(about.schema_descr().column(place), Box::new(pages)))
        };
        let open = |place| guarded(|| reader(place)).map(Column::new);
        self.columns = (0..self.uses.len()).map(open).collect::<Result<_, _>>()?;
        self.in_group = about.num_rows().try_into().map_err(damaged)?;
        // A decoded value takes up to 32 bytes beside its own.
        let bytes =
            about.total_byte_size().unsigned_abs().saturating_add(values_in(about).saturating_mul(32));
        self.batch_size = (BATCH_BYTES.saturating_mul(self.in_group) / bytes.max(1)).clamp(1, BATCH_RECORDS);
        self.next_group += 1;
        Ok(())
    }

    /// Moves records from the batch to the chunk for as long as that has room.
    fn append(&mut self, chunk: &mut Chunk, has_room: impl Fn(&Chunk) -> bool) -> Result<(), Notice> {
        let (most_bytes, mut json) = (self.limits.record_bytes, String::new());
        let (columns, leaves, uses) = (&mut self.columns, &self.schema.leaves, &self.uses);
        let mut assembler = Assembler { columns, leaves, uses, most_bytes, text: String::new(), fault: None };
        while self.in_batch > 0 && has_room(chunk) {
            let start = chunk.bytes.len();
            (self.in_batch, self.records, chunk.records) =
                (self.in_batch - 1, self.records + 1, chunk.records + 1);
            for field in &self.schema.fields {
                assembler.append(field, &mut json, &mut chunk.bytes)?;
                if chunk.bytes.len() - start > most_bytes {
                    let message = format!(
                        "Record {} is past the limit of {most_bytes} bytes. Make it smaller, or raise \
                         LONGSHORE_MAX_RECORD_BYTES.",
                        self.records
                    );
                    return Err(Notice::new(Code::RecordTooLarge, message));
                }
            }
        }
        Ok(())
    }
}

impl Cut for Records {
    fn fill(&mut self, chunk: &mut Chunk, most: u32) -> Result<bool, ReadError> {
        let most = self.limits.chunk_rows.map_or(most as usize, |rows| rows.most.min(most as usize));
        let most_bytes = self.limits.chunk_bytes.unwrap_or(SAMPLE_BYTES);
        let has_room = |chunk: &Chunk| (chunk.records as usize) < most && chunk.bytes.len() < most_bytes;
        chunk.first_line = self.records + 1;
        while self.has_more()? && has_room(chunk) {
            self.append(chunk, has_room)?;
        }
        self.bytes += chunk.bytes.len() as u64;
        if self.bytes > self.limits.decompressed_bytes {
            return Err(ReadError::decompressed_too_large(&self.limits));
        }
        Ok(self.in_batch > 0)
    }

    fn refuse_bomb(self: Box<Self>) -> Result<(), ReadError> {
        Ok(())
    }
}

fn bytes_in(group: &RowGroupMetaData) -> u64 {
    let columns = group.columns().iter().map(declared_bytes).fold(0, u64::saturating_add);
    columns.max(group.total_byte_size().unsigned_abs())
}

fn values_in(group: &RowGroupMetaData) -> u64 {
    group.columns().iter().map(|column| column.num_values().unsigned_abs()).fold(0, u64::saturating_add)
}
