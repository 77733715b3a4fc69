"""What more consumers gain when the database is a network away."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from ..context import Bench
from ..data import Rows, span, verify
from ..proxy import delayed
from ..race import take_turns
from ..results import Table, duration
from ..services import ROLES
from ..shapes import ARTICLES
from ..system import provided

DELAY_MS = 5


def measure(bench: Bench) -> Iterator[Table]:
    count, services = bench.fraction(2), bench.services
    rows = Rows(ARTICLES, span(1, count))
    load = partial(services.load, rows.csv(), "--table", ARTICLES.table, inserted=count)
    seconds: dict[int, float] = {}
    with delayed(provided("DATABASE_URL"), DELAY_MS / 1000) as url:
        for role in ROLES:
            services.stop(role)
        for role in ("ingest", "coordinator"):
            services.start(role, role, database_url=url)
        for consumers in (1, 2, 4, 8):
            for number in range(consumers // 2, consumers):
                services.start(f"consumer-{number}", "consumer", database_url=url, concurrency="1")
            field = {"Longshore": (load, bench.slow_rounds)}
            times = take_turns(field, lambda: bench.reset(ARTICLES), lambda _: verify(rows))
            seconds[consumers] = median(times["Longshore"])
    yield Table(
        "More consumers",
        f"{count:,} new records, with {DELAY_MS} ms added to every role's round trips to the database. "
        f"Each consumer works on one chunk at a time, and all share the same cores. Rounds: {bench.slow_rounds}.",
        ["Consumers", "Time", "Records a second", "Gain"],
        [[str(n), duration(s), f"{count / s:,.0f}", f"{seconds[1] / s:.2f}×"] for n, s in seconds.items()],
    )
