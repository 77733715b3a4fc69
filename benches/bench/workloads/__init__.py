"""Every workload, in the order run and reported."""

from collections.abc import Callable, Iterator

from ..context import Bench
from ..results import Figure
from . import chunks, consumers, cpu, feeds, flat, journal, large, nested, small

WORKLOADS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "new": flat.new,
    "changed": flat.changed,
    "unchanged": flat.unchanged,
    "shuffled": flat.shuffled,
    "bad": flat.bad,
    "feeds": feeds.measure,
    "journal": journal.measure,
    "nested": nested.measure,
    "small": small.measure,
    "wide": flat.wide,
    "uuid": flat.uuid,
    "ndjson": flat.ndjson,
    "atomic": flat.atomic,
    "large": large.measure,
    "large-journal": journal.large,
    "chunks": chunks.measure,
    "consumers": consumers.measure,
    "cpu": cpu.measure,
}
