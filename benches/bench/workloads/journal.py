"""What the journal costs an import, and what an undo takes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

from ..context import Bench
from ..data import Rows, digest, expected, span
from ..race import Action, take_turns, timed
from ..results import Race, Table, duration
from ..services import Client, outcome
from ..shapes import ARTICLES, COLUMNS, Shape
from ..system import expect, sql
from ..watch import WATCHED, watched

# The file has no id, so the journal must learn each new row's from the database.
CODED = Shape(
    "coded",
    {name: column for name, column in COLUMNS.items() if name != "id"},
    """alter table coded drop constraint coded_pkey, add unique (code), add check (stock >= 0);
       alter table coded add id bigserial primary key;""",
)
KEYS = {"`bigint` key": ARTICLES, "serial id, text key": CODED}
WITHOUT, WITH = "`journal=false`", "With the journal"


@dataclass(frozen=True)
class Case:
    title: str
    stored: Rows | None
    rows: Rows
    outcome: str

    def begin(self, bench: Bench, *flags: str) -> Client:
        return bench.services.begin_import(self.rows.csv(), "--table", self.rows.shape.table, *flags)

    def load(self, bench: Bench, *flags: str) -> Any:
        return outcome(self.begin(bench, *flags), **{self.outcome: bench.rows})

    def reset(self, bench: Bench) -> None:
        # The file is made once, and not while an import is timed.
        self.rows.csv()
        bench.reset(self.rows.shape, self.stored)

    def verify(self, rows: Rows | None) -> None:
        shape = self.rows.shape
        query = rows.query() if rows else f"{self.rows.query()} limit 0"
        found = digest(f"select {', '.join(shape.names)} from {shape.table}")
        expect(f"the digest of {shape.table}", found, expected(query))


def cases(bench: Bench) -> Iterator[Case]:
    for key, shape in KEYS.items():
        first, second = (Rows(shape, span(1, bench.rows), edition) for edition in (1, 2))
        yield Case(f"New; {key}", None, first, "inserted")
        yield Case(f"Changed; {key}", first, second, "updated")
        yield Case(f"Unchanged; {key}", first, first, "unchanged")


def stored_bytes() -> int:
    return int(sql("select coalesce(sum(pg_column_size(page)), 0) from longshore.journal"))


def cost(bench: Bench, case: Case) -> list[str]:
    # New rows take the least time, and vary the most.
    rounds = bench.rounds * (1 if case.stored else 3)
    field: dict[str, tuple[Action, int]] = {
        WITHOUT: (partial(case.load, bench, "--journal=false"), rounds),
        WITH: (partial(case.load, bench), rounds),
    }
    sizes: dict[str, int] = {}

    def verify(name: str) -> None:
        case.verify(case.rows)
        sizes[name] = stored_bytes()
        expect("that there is a journal", sizes[name] > 0, name == WITH and case.outcome != "unchanged")

    race = Race(case.title, "", WITHOUT, take_turns(field, partial(case.reset, bench), verify))
    times = [duration(race.median(name)) for name in field]
    return [case.title, *times, f"{race.ratio(WITH):.2f}", f"{sizes[WITH] / bench.rows:.1f}", str(rounds)]


def begin_undo(bench: Bench, undone: str) -> Client:
    return bench.services.begin("undo", undone, "--yes", "--json")


def there_and_back(bench: Bench, case: Case) -> tuple[float, float]:
    case.reset(bench)
    started = time.perf_counter()
    imported = case.load(bench, "--commit", "atomic")
    there = time.perf_counter() - started
    case.verify(case.rows)
    # The undo starts on as tidy a table as the import did.
    sql(f"vacuum analyze {case.rows.shape.table}; checkpoint;")
    back = timed(lambda: outcome(begin_undo(bench, imported["id"]), updated=bench.rows))
    case.verify(case.stored)
    return there, back


def undo(bench: Bench, case: Case) -> list[str]:
    rounds = [there_and_back(bench, case) for _ in range(bench.rounds)]
    there, back = (median(seconds) for seconds in zip(*rounds, strict=True))
    return [case.title, duration(there), duration(back), f"{back / there:.2f}", str(bench.rounds)]


def measure(bench: Bench) -> Iterator[Table]:
    yield Table(
        "The journal",
        f"{bench.rows:,} records; medians. A changed row differs in nearly every column.",
        ["Rows", WITHOUT, WITH, "Ratio", "Stored bytes per record", "Rounds"],
        [cost(bench, case) for case in cases(bench)],
    )
    yield Table(
        "Undo",
        f"{bench.rows:,} records; medians. The import and its undo each keep a journal.",
        ["Rows", "The import, with `commit=atomic`", "Its undo", "Ratio", "Rounds"],
        [undo(bench, case) for case in cases(bench) if case.outcome != "unchanged"],
    )
    sql(f"drop table {CODED.table}")


def count_lines(client: Client) -> int:
    assert client.stdout
    lines = sum(block.count(b"\n") for block in iter(partial(client.stdout.read, 1 << 20), b""))
    errors = client.communicate()[1].decode()
    expect(f"the exit code of longshore changes ({errors})", client.returncode, 0)
    return lines


def large(bench: Bench) -> Iterator[Table]:
    count = 10 * bench.rows
    case = Case("", Rows(ARTICLES, span(1, count // 2)), Rows(ARTICLES, span(1, count), edition=2), "")
    case.reset(bench)
    ended = partial(outcome, inserted=count // 2, updated=count // 2)
    imported, importing = watched(bench, partial(case.begin, bench), ended)
    case.verify(case.rows)
    lines, reading = watched(bench, partial(bench.services.begin, "changes", imported["id"]), count_lines)
    expect("the number of changes", lines, count)
    _, undoing = watched(bench, partial(begin_undo, bench, imported["id"]), partial(outcome, updated=count))
    case.verify(case.stored)
    yield Table(
        "A journal ten times the size",
        f"{count:,} records, half new and half changed; one round, and new processes for each column.",
        ["", "The import", "Downloading its `changes`", "Its undo"],
        [list(row) for row in zip(WATCHED, importing, reading, undoing, strict=True)],
    )
    sql(f"drop table {ARTICLES.table}")
    bench.settle()
