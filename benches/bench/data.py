"""Files and the digests that their tables must end with. PostgreSQL generates both, once, from the same query."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from .shapes import Shape
from .system import expect, export, scratch, sql

# CSV with a quote and a delimiter that JSON never holds passes lines through as they are.
RAW_LINES = r"format csv, quote e'\x01', delimiter e'\x02'"


@dataclass(frozen=True)
class Rows:
    shape: Shape
    # A query for the rows' numbers.
    numbers: str
    # Another edition has the same keys with other values.
    edition: int = 1
    # Of every hundred rows, those that are of this edition. The others are of the first.
    percent: int = 100

    def query(self, **replaced: str) -> str:
        values = {name: f"({value})::{kind}" for name, (kind, value) in self.shape.columns.items()} | replaced
        columns = ", ".join(f"{value} as {name}" for name, value in values.items())
        edition = f"case when abs(hashint8(i) % 100) < {self.percent} then {self.edition} else 1 end"
        return f"""select {columns} from (
            select i, hashint8extended(i, {edition}) & {2**48 - 1} as h from ({self.numbers}) n (i) offset 0) r"""

    def csv(self, **replaced: str) -> Path:
        return file(self.query(**replaced), "csv", "format csv, header")

    def ndjson(self) -> Path:
        return file(f"select row_to_json(r) from ({self.query()}) r", "ndjson", RAW_LINES)

    def binary(self) -> Path:
        return file(self.query(), "bin", "format binary")


def span(first: int, last: int, step: int = 1) -> str:
    return f"select generate_series({first}, {last}, {step})"


@cache
def file(query: str, suffix: str, options: str) -> Path:
    return export(query, scratch(f"{sha256(query.encode()).hexdigest()[:12]}.{suffix}"), options)


@cache
def split(path: Path, count: int) -> list[Path]:
    """A CSV file in equal parts, each with the header."""
    header, *lines = path.read_bytes().splitlines(keepends=True)
    parts = [path.with_suffix(f".{n}-of-{count}.csv") for n in range(count)]
    for n, part in enumerate(parts):
        part.write_bytes(header + b"".join(lines[len(lines) * n // count : len(lines) * (n + 1) // count]))
    return parts


def digest(query: str) -> str:
    """The count of the rows, and the sum of a hash over all their columns."""
    return sql(f"select count(*), sum(hash_record_extended(r, 0)) from ({query}) r")


@cache
def expected(query: str) -> str:
    return digest(query)


def verify(*parts: Rows, where: str = "true") -> None:
    table, names = parts[0].shape.table, ", ".join(parts[0].shape.names)
    query = " union all ".join(part.query() for part in parts)
    expect(f"the digest of {table}", digest(f"select {names} from {table} where {where}"), expected(query))
    # A contender may drop the key's index while it loads, but must put it back.
    keys = sql(f"select count(*) from pg_index where indrelid = '{table}'::regclass and indisprimary and indisvalid")
    expect(f"the number of primary keys on {table}", keys, "1")
