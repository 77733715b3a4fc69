"""Sets and Parquet: their time, and their memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from .. import contenders
from ..arrow import as_parquet
from ..context import Bench
from ..data import Rows, span, split, verify
from ..race import Action, take_turns
from ..results import Race, Table
from ..services import outcome
from ..shapes import ARTICLES, COLUMNS, Shape
from ..system import scratch, sql
from ..watch import WATCHED, watched

FILES = 1000
SCHEMA, TABLE = ("--schema", "public"), ("--table", ARTICLES.table)

# Parents first, each with its share of N records.
SHARES = {
    Shape("makers", COLUMNS): 0.1,
    Shape("sellers", COLUMNS): 0.1,
    Shape("wares", COLUMNS, "alter table wares add foreign key (id) references makers;"): 0.1,
    Shape(
        "offers",
        COLUMNS | {"ware": ("bigint", "i % 100 + 1")},
        "alter table offers add foreign key (ware) references wares;",
    ): 0.7,
}


def archive(files: dict[str, Path]) -> Path:
    with ZipFile(scratch("set.zip"), "w") as packed:
        for name, path in files.items():
            packed.write(path, name)
    return scratch("set.zip")


def against_its_files(bench: Bench) -> Iterator[Race]:
    parts = {shape.table: Rows(shape, span(1, round(bench.rows * share))) for shape, share in SHARES.items()}
    path = archive({f"{table}.csv": rows.csv() for table, rows in parts.items()})
    drop = f"drop table if exists {', '.join(parts)};"

    def reset() -> None:
        sql(drop + "".join(shape.create() for shape in SHARES))
        bench.settle()

    def verify_all(_: str) -> None:
        for rows in parts.values():
            verify(rows)

    def one_by_one() -> None:
        for table, rows in parts.items():
            bench.services.load(rows.csv(), "--table", table)

    field: dict[str, tuple[Action, int]] = {
        "Longshore, as a set": (partial(bench.services.load, path, *SCHEMA, inserted=bench.rows), 2 * bench.rounds - 1),
        "Longshore, one by one": (one_by_one, 2 * bench.rounds - 1),
    }
    seconds = take_turns(field, reset, verify_all)
    yield Race("Four related files", f"{bench.rows:,} new records", "Longshore, one by one", seconds)
    sql(drop)


def parquet(bench: Bench) -> Iterator[Race]:
    rows, rounds = Rows(ARTICLES, span(1, bench.rows)), 2 * bench.rounds - 1
    path = as_parquet(rows.csv())
    field: dict[str, tuple[Action, int]] = {
        "Longshore, Parquet": (partial(bench.services.load, path, *TABLE, inserted=bench.rows), rounds),
        "Longshore, CSV": (partial(bench.services.load, rows.csv(), *TABLE, inserted=bench.rows), rounds),
    }
    if bench.peers:
        field["ADBC"] = (partial(contenders.adbc, ARTICLES, path), rounds)
    seconds = take_turns(field, lambda: bench.reset(ARTICLES), lambda _: verify(rows))
    yield Race("Parquet", f"{bench.rows:,} new records", "Longshore, CSV", seconds)


def memory(bench: Bench) -> Iterator[Table]:
    def column(rows: Rows, count: int, files: dict[str, Path]) -> list[str]:
        begin = partial(bench.services.begin_import, archive(files), *SCHEMA)
        bench.reset(ARTICLES)
        figures = watched(bench, begin, partial(outcome, inserted=count))[1]
        verify(rows)
        return figures

    usual, large = (Rows(ARTICLES, span(1, count)) for count in (bench.rows, 10 * bench.rows))
    many = {f"{n:04}/articles.csv": part for n, part in enumerate(split(usual.csv(), FILES))}
    columns = {
        f"{FILES:,} CSV files, {bench.rows:,} records": column(usual, bench.rows, many),
        f"A Parquet file, {10 * bench.rows:,} records": column(
            large, 10 * bench.rows, {"articles.parquet": as_parquet(large.csv())}
        ),
    }
    yield Table(
        "Large sets",
        "A zip of new rows; one round, and new processes for each column.",
        ["", *columns],
        [list(row) for row in zip(WATCHED, *columns.values(), strict=True)],
    )
    sql(f"drop table {ARTICLES.table}")
    bench.settle()
