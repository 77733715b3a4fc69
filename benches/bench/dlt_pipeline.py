"""dlt's upsert by its documented fast path for PostgreSQL: Arrow batches in, CSV and COPY out."""

import sys
from pathlib import Path

import dlt

from .arrow import read_csv


def load(path: str, table: str) -> None:
    dlt.pipeline("bench", destination="postgres", dataset_name="public").run(
        (batch for batch in read_csv(Path(path))),
        table_name=table,
        primary_key="id",
        write_disposition={"disposition": "merge", "strategy": "upsert"},
        loader_file_format="csv",
    )


if __name__ == "__main__":
    load(*sys.argv[1:])
