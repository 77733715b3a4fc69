"""The usual records as Arrow batches, and as Parquet."""

from functools import cache
from pathlib import Path

import pyarrow
from pyarrow import csv, parquet


def read_csv(path: Path) -> csv.CSVStreamingReader:
    types = {"price": pyarrow.decimal128(12, 2), "stock": pyarrow.int32(), "changed_at": pyarrow.timestamp("us", "UTC")}
    return csv.open_csv(
        path,
        read_options=csv.ReadOptions(block_size=16 << 20),
        convert_options=csv.ConvertOptions(column_types=types, true_values=["t"], false_values=["f"]),
    )


@cache
def as_parquet(path: Path) -> Path:
    reader, written = read_csv(path), path.with_suffix(".parquet")
    with parquet.ParquetWriter(written, reader.schema) as writer:
        for batch in reader:
            writer.write_batch(batch)
    return written
