"""Whether a chunk costs more late in an import, or late in an installation's life."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from statistics import median

from ..context import Bench
from ..data import Rows, span, verify
from ..history import earlier_imports
from ..results import Table, duration
from ..shapes import ARTICLES, SMALL
from ..system import expect, sql
from .small import HUNDRED, round_trips

CHUNKS, SAMPLE = 500, 25
# With more, a chunk could reach its limit in bytes first, and there would be more chunks.
MOST_RECORDS = 2_000_000


def commit_costs(bench: Bench, import_id: str) -> list[float]:
    """Chunks commit one by one, so the time between two lines of the consumer's log is all that a chunk costs."""
    lines = [json.loads(line) for line in bench.services.log("consumer").read_text().splitlines() if import_id in line]
    ends = [datetime.fromisoformat(line["timestamp"]) for line in lines if line["message"] == "committed"]
    expect("the number of commits in the consumer's log", len(ends), CHUNKS)
    return [(later - earlier).total_seconds() for earlier, later in pairwise(ends)]


def one_by_one(bench: Bench) -> list[str]:
    count = min(bench.rows, MOST_RECORDS)
    rows = Rows(ARTICLES, span(1, count))
    flags = "--table", ARTICLES.table, "--concurrency", "1", "--chunk-records", str(count // CHUNKS)
    bench.reset(ARTICLES)
    ended = bench.services.load(rows.csv(), *flags, inserted=count)
    verify(rows)
    costs = commit_costs(bench, ended["id"])
    first, last = median(costs[:SAMPLE]), median(costs[-SAMPLE:])
    staging, small = ended["timings_ms"]["staging"] / 1000 / CHUNKS, median(round_trips(bench)["Longshore"])
    return [duration(first), duration(last), f"{last / first:.2f}", duration(staging), duration(small)]


def measure(bench: Bench) -> Iterator[Table]:
    def row() -> list[str]:
        return [f"{int(sql('select count(*) from longshore.imports')):,}", *one_by_one(bench)]

    young = row()
    model = bench.services.load(HUNDRED.csv(), "--table", SMALL.table)["id"]
    bench.settle()
    with earlier_imports(model, bench.rows // 10):
        old = row()
    yield Table(
        f"Chunk {CHUNKS} against the first",
        f"{min(bench.rows, MOST_RECORDS):,} new records in {CHUNKS} chunks, committed one by one; one round. "
        f"First and last are medians of {SAMPLE} commits.",
        ["Earlier imports", "First chunks", "Last chunks", "Ratio", "Staging, per chunk", "100-record round trip"],
        [young, old],
    )
