"""The processor time that each part spends on a record, and so the rate at which it fills a core."""

from collections.abc import Iterator

from ..context import Bench
from ..data import Rows, span, verify
from ..machine import cpu_seconds
from ..results import Table
from ..services import ROLES
from ..shapes import ARTICLES
from ..system import provided


def spent(bench: Bench, rows: Rows, stored: Rows | None) -> dict[str, float]:
    pids = {role: bench.services.processes[role].pid for role in ROLES}
    pids |= {server: int(provided(f"{server.upper()}_PID")) for server in ("RabbitMQ", "Postgres")}
    path = rows.csv()
    bench.reset(ARTICLES, stored)
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    bench.services.load(path, "--table", ARTICLES.table, records=bench.rows)
    # The purge, vacuum and checkpoint that an import causes belong in a budget for steady load.
    bench.settle()
    used = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    verify(rows)
    return used


def cells(seconds: float, records: int) -> list[str]:
    if seconds < 0.02:
        return ["too little to measure", ""]
    return [f"{seconds / records * 1e6:.2f}", f"{round(records / seconds, -3):,.0f}"]


def measure(bench: Bench) -> Iterator[Table]:
    first, second = (Rows(ARTICLES, span(1, bench.rows), edition) for edition in (1, 2))
    new, changed = spent(bench, first, None), spent(bench, second, first)
    yield Table(
        "Processor time",
        f"{bench.rows:,} records, one round, with the purge and checkpoint that follow. "
        "A part fills one core at the rate shown.",
        ["Part", "New: CPU s per million", "Records a second", "Changed: CPU s per million", "Records a second"],
        [[name, *cells(new[name], bench.rows), *cells(changed[name], bench.rows)] for name in new],
    )
