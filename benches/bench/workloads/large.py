"""Ten times the size. One import gives the pace, the memory and the wait beside it, and leaves a large table."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from .. import contenders
from ..context import Bench
from ..data import Rows, expected, span, verify
from ..machine import peak_mib
from ..race import Action, take_turns, timed
from ..results import Figure, Race, Table, duration
from ..services import ROLES, outcome
from ..shapes import ARTICLES, SMALL
from ..system import sql
from .small import HUNDRED

TABLE = ("--table", ARTICLES.table)


def with_company(bench: Bench, count: int) -> list[str]:
    """Imports that many new rows while small imports keep arriving, and returns a column of figures."""
    rows, small, services = Rows(ARTICLES, span(1, count)), HUNDRED.csv(), bench.services
    with ThreadPoolExecutor() as pool:
        pool.submit(expected, rows.query())
        path = rows.csv()
    sql(SMALL.create())
    bench.reset(ARTICLES)
    waits: list[float] = []
    client_peak = 0.0
    with ThreadPoolExecutor() as pool:
        started, client = time.perf_counter(), services.begin_import(path, *TABLE)
        ending = pool.submit(lambda: (outcome(client, inserted=count), time.perf_counter()))
        while not waits or not ending.done():
            client_peak = max(client_peak, peak_mib(client.pid))
            waits.append(timed(partial(services.load, small, "--table", SMALL.table, records=100)))
            time.sleep(0.5)
        seconds = ending.result()[1] - started
    verify(rows)
    verify(HUNDRED)
    peaks = [*(peak_mib(services.processes[role].pid) for role in ROLES), client_peak]
    return [
        duration(seconds),
        f"{seconds / count * 1e6:.2f} µs",
        *(f"{peak:.0f} MiB" for peak in peaks),
        f"{duration(median(waits))} of {len(waits)}",
        duration(max(waits)),
        f"{max(waits) / seconds:.3f}",
    ]


def into_large_table(bench: Bench, stored: int) -> Race:
    scattered = span(1, stored, stored // 500)
    before, rows = Rows(ARTICLES, scattered), Rows(ARTICLES, f"{scattered} union all {span(-500, -1)}", edition=2)
    path, rounds = rows.csv(), 3 * bench.rounds

    def restore() -> None:
        sql(f"delete from {ARTICLES.table} where id < 0")
        contenders.script(ARTICLES, before.csv())

    sql(f"analyze {ARTICLES.table}")
    bench.settle()
    field: dict[str, tuple[Action, int]] = {
        "Longshore": (partial(bench.services.load, path, *TABLE, inserted=500, updated=500), rounds),
        "script": (partial(contenders.script, ARTICLES, path), rounds),
    }
    seconds = take_turns(field, restore, lambda _: verify(rows, where=f"id = any(array({rows.numbers}))"))
    restore()
    verify(Rows(ARTICLES, span(1, stored)))
    return Race(f"Into {stored:,} rows", "1,000 records, half new", "script", seconds)


def measure(bench: Bench) -> Iterator[Figure]:
    sizes = bench.rows, 10 * bench.rows
    labels = [
        "Time",
        "Time per record",
        *(f"Peak memory: {name}" for name in (*ROLES, "client")),
        "Small imports beside it: median",
        "Small imports beside it: slowest",
        "The slowest, as a share of the large one's time",
    ]
    columns = [with_company(bench, size) for size in sizes]
    yield Table(
        "Ten times the size",
        "New rows, one round each, while a 100-record import goes into another table every half second.",
        ["", *(f"{size:,} records" for size in sizes)],
        [list(row) for row in zip(labels, *columns, strict=True)],
    )
    yield into_large_table(bench, sizes[1])
    sql(f"drop table {ARTICLES.table}")
