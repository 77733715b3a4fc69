"""A Parquet file's batches through ADBC, which appends them with a binary COPY."""

import sys

from adbc_driver_postgresql import dbapi
from pyarrow import RecordBatchReader, parquet


def load(url: str, path: str, table: str) -> None:
    file = parquet.ParquetFile(path)
    with dbapi.connect(url) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest(table, RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches()), "append")
        connection.commit()


if __name__ == "__main__":
    load(*sys.argv[1:])
