"""One file into one table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import contenders
from ..context import Bench
from ..data import Rows, span, verify
from ..race import Action, take_turns
from ..results import Race
from ..shapes import ARTICLES, INDEXED, WIDE, Shape


def against_script(
    bench: Bench,
    path: Path,
    result: list[Rows],
    counts: dict[str, int],
    stored: Rows | None = None,
    flags: tuple[str, ...] = (),
    peers: bool = False,
) -> dict[str, list[float]]:
    shape = result[0].shape
    field: dict[str, tuple[Action, int]] = {
        "Longshore": (partial(bench.services.load, path, "--table", shape.table, *flags, **counts), bench.rounds),
        "script": (partial(contenders.script, shape, path), bench.rounds),
    }
    if peers and not stored:
        field["COPY"] = (partial(contenders.copy, {shape.table: path}), bench.rounds)
    if peers and bench.peers:
        # dlt makes its own tables on its first run, which is not timed.
        bench.reset(shape)
        contenders.dlt(shape, Rows(shape, span(1, 100)).csv())
        field["dlt"] = (partial(contenders.dlt, shape, path), bench.slow_rounds)
        if not stored:
            field["pgloader"] = (partial(contenders.pgloader, shape, path), bench.slow_rounds)
    return take_turns(field, lambda: bench.reset(shape, stored), lambda _: verify(*result))


def new(bench: Bench) -> Iterator[Race]:
    rows = Rows(ARTICLES, span(1, bench.rows))
    seconds = against_script(bench, rows.csv(), [rows], {"inserted": bench.rows}, peers=True)
    yield Race("New rows", f"{bench.rows:,} records", "script", seconds)


def changed(bench: Bench) -> Iterator[Race]:
    stored, rows = (Rows(ARTICLES, span(1, bench.rows), edition) for edition in (1, 2))
    seconds = against_script(bench, rows.csv(), [rows], {"updated": bench.rows}, stored, peers=True)
    yield Race("Changed rows", f"{bench.rows:,} records", "script", seconds)


def unchanged(bench: Bench) -> Iterator[Race]:
    rows = Rows(ARTICLES, span(1, bench.rows))
    seconds = against_script(bench, rows.csv(), [rows], {"unchanged": bench.rows}, rows)
    yield Race("Unchanged rows", f"{bench.rows:,} records", "script", seconds)


def half_new(bench: Bench, shape: Shape, count: int) -> dict[str, list[float]]:
    half = count // 2
    rows = Rows(shape, f"select i from ({span(half + 1, half + count)}) n (i) order by hashint4(i)", edition=2)
    result, counts = [Rows(shape, span(1, half)), rows], {"inserted": half, "updated": count - half}
    return against_script(bench, rows.csv(), result, counts, Rows(shape, span(1, count)))


def shuffled(bench: Bench) -> Iterator[Race]:
    yield Race("Shuffled, half new", f"{bench.rows:,} records", "script", half_new(bench, ARTICLES, bench.rows))


def bad(bench: Bench) -> Iterator[Race]:
    rows = Rows(ARTICLES, span(1, bench.rows))
    good = Rows(ARTICLES, f"select i from ({rows.numbers}) n (i) where i % 100 > 0")
    stock = f"case i % 200 when 0 then 'plenty' when 100 then '-1' else ({ARTICLES.columns['stock'][1]})::text end"
    load, flags = bench.services.load, ("--table", ARTICLES.table)
    dirty, clean = "Longshore, 1% bad", "Longshore, clean"
    field = {
        dirty: (partial(load, rows.csv(stock=stock), *flags, rejected=bench.rows // 100), bench.rounds),
        clean: (partial(load, rows.csv(), *flags, inserted=bench.rows), bench.rounds),
    }
    seconds = take_turns(field, lambda: bench.reset(ARTICLES), lambda name: verify(good if name == dirty else rows))
    yield Race("Bad types and CHECKs", f"{bench.rows:,} records", clean, seconds)


def wide(bench: Bench) -> Iterator[Race]:
    count = bench.fraction(20)
    rows = Rows(WIDE, span(1, count))
    seconds = against_script(bench, rows.csv(), [rows], {"inserted": count})
    yield Race(f"{len(WIDE.columns)} columns", f"{count:,} new records", "script", seconds)


def uuid(bench: Bench) -> Iterator[Race]:
    count = bench.fraction(10)
    yield Race("uuid key, 3 more indexes", f"{count:,} records, half new", "script", half_new(bench, INDEXED, count))


def ndjson(bench: Bench) -> Iterator[Race]:
    count = bench.fraction(5)
    rows = Rows(ARTICLES, span(1, count))
    yield Race("NDJSON", f"{count:,} new records", "script", against_script(bench, rows.ndjson(), [rows], {}))


def atomic(bench: Bench) -> Iterator[Race]:
    count = bench.fraction(5)
    rows = Rows(ARTICLES, span(1, count))
    seconds = against_script(bench, rows.csv(), [rows], {"inserted": count}, flags=("--commit", "atomic"))
    yield Race("Atomic commit", f"{count:,} new records", "script", seconds)
