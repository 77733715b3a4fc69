"""What an import costs the database's other users: their latency, and the WAL that every replica must take."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import quantiles

from .. import contenders
from ..context import Bench
from ..data import Rows, span, split, verify
from ..race import Action
from ..results import Table, duration
from ..shapes import ARTICLES
from ..system import provided, run, scratch, sql

TRANSACTIONS_A_SECOND, CLIENTS, SCALE = 200, 4, 10
ALONE_SECONDS, RATE = 10, 50_000


def pgbench(*flags: str) -> list[str]:
    return [str(Path(os.environ["PG_BIN"], "pgbench")), *flags, provided("DATABASE_URL")]


def beside(action: Action) -> tuple[float, list[float]]:
    """The action's seconds, and those of each of pgbench's transactions that were due meanwhile."""
    prefix = scratch(f"pgbench-{time.monotonic_ns()}")
    load = ("--no-vacuum", f"--client={CLIENTS}", f"--rate={TRANSACTIONS_A_SECOND}", "--time=3600")
    with subprocess.Popen(pgbench(*load, "--log", f"--log-prefix={prefix}"), stdout=subprocess.DEVNULL) as client:
        try:
            started = time.time()
            action()
            ended = time.time()
            # It writes its log a buffer at a time, and drops the last when it is stopped.
            time.sleep(1)
        finally:
            client.terminate()
    logs = prefix.parent.glob(f"{prefix.name}.*")
    lines = [line.split() for log in logs for line in log.read_text().splitlines()[:-1]]
    spans = [(int(line[4]) + int(line[5]) / 1e6, int(line[2]) / 1e6) for line in lines]
    return ended - started, [taken for end, taken in spans if started <= end - taken <= ended]


def latency(bench: Bench) -> Iterator[Table]:
    run(*pgbench("--initialize", "--quiet", f"--scale={SCALE}"))
    stored, rows = (Rows(ARTICLES, span(1, bench.rows), edition) for edition in (1, 2))
    load = partial(bench.services.load, rows.csv(), "--table", ARTICLES.table, updated=bench.rows)
    actions: dict[str, Action] = {
        "Nothing": partial(time.sleep, ALONE_SECONDS),
        "The expert": partial(contenders.expert, ARTICLES, split(rows.csv(), 2)),
        "Longshore": load,
        f"Longshore, `max_rate={RATE}`": partial(load, "--max-rate", str(RATE)),
        "The same, and `chunk_records=2000`": partial(load, "--max-rate", str(RATE), "--chunk-records", "2000"),
    }
    lines = []
    for name, action in actions.items():
        seconds, latencies = 0.0, []
        for _ in range(bench.slow_rounds):
            bench.reset(ARTICLES, stored)
            taken, more = beside(action)
            verify(stored if name == "Nothing" else rows)
            seconds += taken / bench.slow_rounds
            latencies += more
        centiles = quantiles(latencies, n=100)
        lines.append([name, duration(seconds), f"{len(latencies):,}", duration(centiles[49]), duration(centiles[98])])
    run(*pgbench("--initialize", "--init-steps=d"))
    yield Table(
        "Beside an application",
        f"pgbench's usual transaction, {TRANSACTIONS_A_SECOND} times a second from {CLIENTS} clients at scale "
        f"{SCALE}, while {bench.rows:,} rows of another table are changed. A latency counts from when its transaction "
        f"was due. Rounds: {bench.slow_rounds}.",
        ["Beside", "Its time", "Transactions", "Median latency", "99th percentile"],
        lines,
    )


def wal(bench: Bench) -> Iterator[Table]:
    stored, lines = Rows(ARTICLES, span(1, bench.rows)), []
    for name, percent in ("Unchanged", 0), ("2% changed", 2), ("All changed", 100):
        rows = Rows(ARTICLES, stored.numbers, edition=2, percent=percent)
        size = rows.csv().stat().st_size
        load = partial(bench.services.load, rows.csv(), "--table", ARTICLES.table, records=bench.rows)
        shares = []
        for action in load, partial(contenders.expert, ARTICLES, split(rows.csv(), 2)):
            bench.reset(ARTICLES, stored)
            before = sql("select pg_current_wal_lsn()")
            action()
            bench.services.command("purge")
            shares.append(int(sql(f"select pg_current_wal_lsn() - '{before}'")) / size)
            verify(rows)
        lines.append([name, *(f"{share:.3f}" for share in shares)])
    yield Table(
        "WAL",
        f"As a share of the file's size, for {bench.rows:,} records. "
        "One round, just after a checkpoint, with the purge.",
        ["Rows", "Longshore", "The expert"],
        lines,
    )
