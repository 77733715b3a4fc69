"""dlt's upsert by its documented fast path for PostgreSQL: Arrow batches in, CSV and COPY out."""

import sys

import dlt
import pyarrow
from pyarrow import csv


def load(path: str, table: str) -> None:
    types = {"price": pyarrow.decimal128(12, 2), "stock": pyarrow.int32(), "changed_at": pyarrow.timestamp("us", "UTC")}
    reader = csv.open_csv(
        path,
        read_options=csv.ReadOptions(block_size=16 << 20),
        convert_options=csv.ConvertOptions(column_types=types, true_values=["t"], false_values=["f"]),
    )
    dlt.pipeline("bench", destination="postgres", dataset_name="public").run(
        (batch for batch in reader),
        table_name=table,
        primary_key="id",
        write_disposition={"disposition": "merge", "strategy": "upsert"},
        loader_file_format="csv",
    )


if __name__ == "__main__":
    load(*sys.argv[1:])
