"""Writes the same three records with each writer. Run it here, with pyarrow, duckdb and polars installed."""

from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

table = pa.table(
    {
        "id": pa.array([1, 2, 3], pa.int32()),
        "big": pa.array([2**64 - 1, None, 0], pa.uint64()),
        "price": pa.array([Decimal("12345678901234567890.123456789"), Decimal("-0.01"), None], pa.decimal128(38, 9)),
        "ratio": pa.array([0.1, float("nan"), 1e300]),
        "day": [date(1, 1, 1), date(2024, 2, 29), None],
        "at": [datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), None, datetime(2024, 1, 1, tzinfo=UTC)],
        "note": ['a "b"\\\n', "", None],
        "raw": [b"\x00\xff", b"", None],
        "tags": [["x", None], [], None],
        "more": [{"n": 1, "s": ["a"]}, None, {"n": None, "s": []}],
        "parts": [[{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}], [], [{"sku": "c", "qty": -1}]],
    }
)
pq.write_table(table, "pyarrow.parquet", row_group_size=2, write_page_checksum=True)
polars.from_arrow(table).write_parquet("polars.parquet", compression="zstd")
duckdb.from_arrow(table).write_parquet("duckdb.parquet", compression="gzip")
old = pa.table(
    {"id": [1, 2], "at": [datetime.fromisoformat("2024-03-04T05:06:07.000008")] * 2, "note": [b"ok", b"\xff"]}
)
pq.write_table(old, "int96.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
texts = [None if n % 7 == 0 else "x" * (n % 5) + str(n * n) for n in range(300)]
deltas = pa.table({"id": range(300), "a": texts, "b": [[text] * (n % 3) for n, text in enumerate(texts)]})
for version in "12":
    pq.write_table(
        deltas,
        f"deltas{version}.parquet",
        compression={"id": "snappy", "a": "none", "b.list.element": "none"},
        use_dictionary=False,
        column_encoding={"a": "DELTA_LENGTH_BYTE_ARRAY", "b.list.element": "DELTA_BYTE_ARRAY"},
        data_page_version=f"{version}.0",
        store_schema=False,
    )
