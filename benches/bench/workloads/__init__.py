"""Every workload, in the order run and reported."""

from collections.abc import Callable, Iterator

from ..context import Bench
from ..results import Figure
from . import chunks, consumers, cpu, feeds, flat, gentle, journal, large, nested, refusals, sets, small, webhooks

WORKLOADS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    **flat.JOBS,
    "ndjson": flat.ndjson,
    "parquet": sets.parquet,
    "set": sets.against_its_files,
    "bad": refusals.measure,
    "latency": gentle.latency,
    "wal": gentle.wal,
    "feeds": feeds.measure,
    "journal": journal.measure,
    "nested": nested.measure,
    "small": small.measure,
    "webhooks": webhooks.measure,
    "large": large.measure,
    "large-journal": journal.large,
    "large-sets": sets.memory,
    "chunks": chunks.measure,
    "consumers": consumers.measure,
    "cpu": cpu.measure,
}
