"""One file into one table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .. import contenders
from ..context import Bench
from ..data import Rows, span, split, verify
from ..race import Action, take_turns
from ..results import Race
from ..shapes import ARTICLES, INDEXED, MEMBERS, READINGS, WIDE, Shape

ATOMIC, MIRROR = ("--commit", "atomic"), ("--mode", "mirror")


@dataclass(frozen=True)
class Job:
    """A file, and the table that it meets."""

    title: str
    shape: Shape
    # The file has N records, divided by this.
    divisor: int = 1
    # Per cent of the file's records. The table has as many rows as the file, unless all are new.
    new: int = 0
    # Per cent of the others.
    changed: int = 0
    flags: tuple[str, ...] = ()
    is_shuffled: bool = False
    # Whether the script, and the peers, take part too.
    with_script: bool = False
    with_peers: bool = False

    def __call__(self, bench: Bench) -> Iterator[Race]:
        count = bench.fraction(self.divisor)
        lacking = 0 if self.new == 100 else count * self.new // 100
        numbers = span(lacking + 1, lacking + count)
        if self.is_shuffled:
            numbers = f"select i from ({numbers}) n (i) order by hashint4(i)"
        rows = Rows(self.shape, numbers, edition=2, percent=self.changed)
        stored = None if self.new == 100 else Rows(self.shape, span(1, count))
        result = [rows] if self.flags == MIRROR else [rows, Rows(self.shape, span(1, lacking))]
        # The file's query may need the table's types.
        bench.reset(self.shape)
        field = self.field(bench, rows, count)
        seconds = take_turns(field, lambda: bench.reset(self.shape, stored), lambda _: verify(*result))
        yield Race(self.title, f"{count:,} records", "expert", seconds)

    def field(self, bench: Bench, rows: Rows, count: int) -> dict[str, tuple[Action, int]]:
        shape, path = self.shape, rows.csv()
        # What must be one transaction has one session.
        parts = [path] if self.flags else split(path, 2)
        counts = {"records": count, "inserted": count * self.new // 100}
        load = partial(bench.services.load, path, "--table", shape.table, *self.flags, **counts)
        field: dict[str, tuple[Action, int]] = {
            "Longshore": (load, bench.rounds),
            "expert": (partial(contenders.expert, shape, parts, self.flags == MIRROR), bench.rounds),
        }
        if self.with_script:
            field["script"] = (partial(contenders.script, shape, path), bench.rounds)
        if self.new == 100:
            field["two-way COPY"] = (partial(contenders.parallel_copy, shape, parts), bench.rounds)
        if self.with_peers and bench.peers:
            # dlt makes its own tables on its first run, which is not timed.
            bench.reset(shape)
            contenders.dlt(shape, Rows(shape, span(1, 100)).csv())
            field["dlt"] = (partial(contenders.dlt, shape, path), bench.slow_rounds)
            if self.new == 100:
                field["pgloader"] = (partial(contenders.pgloader, shape, path), bench.slow_rounds)
        return field


JOBS = {
    "new": Job("New rows", ARTICLES, new=100, with_script=True, with_peers=True),
    "changed": Job("Changed rows", ARTICLES, changed=100, with_script=True, with_peers=True),
    "nightly": Job("Nightly: 2% changed, 1% new", ARTICLES, new=1, changed=2, with_script=True),
    "shuffled": Job("Shuffled, half new", ARTICLES, new=50, changed=100, is_shuffled=True, with_script=True),
    "members": Job("Text key, enum, array, jsonb: new", MEMBERS, 4, new=100),
    "members-nightly": Job("Text key, enum, array, jsonb: nightly", MEMBERS, 4, new=1, changed=2),
    "wide": Job(f"{len(WIDE.columns)} columns: new", WIDE, 10, new=100),
    "wide-nightly": Job(f"{len(WIDE.columns)} columns: nightly", WIDE, 10, new=1, changed=2),
    "partitioned": Job("Partitioned, half new", READINGS, 2, new=50, changed=10),
    "uuid": Job("uuid key, 3 more indexes, half new", INDEXED, 10, new=50, changed=100, is_shuffled=True),
    "atomic": Job("Atomic commit, half new", ARTICLES, 2, new=50, changed=50, flags=ATOMIC),
    "mirror": Job("Mirror: nightly", ARTICLES, 2, new=1, changed=2, flags=MIRROR),
}


def ndjson(bench: Bench) -> Iterator[Race]:
    count = bench.fraction(5)
    rows = Rows(ARTICLES, span(1, count))
    field = {
        "Longshore": (partial(bench.services.load, rows.ndjson(), "--table", ARTICLES.table), bench.rounds),
        "script": (partial(contenders.script, ARTICLES, rows.ndjson()), bench.rounds),
    }
    seconds = take_turns(field, lambda: bench.reset(ARTICLES), lambda _: verify(rows))
    yield Race("NDJSON", f"{count:,} new records", "script", seconds)
