"""A feed's rules against the same import without them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..context import Bench
from ..data import Rows, digest, expected, span
from ..race import Action, take_turns
from ..results import Race, Table, duration
from ..shapes import ARTICLES, COLUMNS
from ..system import expect, scratch, sql

# Each edition has a later `changed_at`, so that `newer` lets all of its records through.
SHAPE = replace(ARTICLES, table="feed", extras="alter table feed add check (stock >= 0), add touched_at timestamptz;")
EDITION = "to_timestamp(1700000000 + h % 50000017 + {} * 100000000)"
PLAIN = "No rules"
TARGETS = {
    PLAIN: "",
    "Five rules": """
        newer = "changed_at"
        options = { trim = true, blank = "keep" }
        columns.listed.values = { t = "true", f = "false" }
        columns.touched_at.now = "change"
    """,
    "Two `sql` columns": """
        fields = { price = { type = "numeric" }, title = {} }
        columns = { price = { sql = "round(price * 100) / 100" }, title = { sql = "lower(title)" } }
    """,
}


def edition(bench: Bench, number: int) -> Rows:
    columns = COLUMNS | {"changed_at": ("timestamptz", EDITION.format(number))}
    return Rows(replace(SHAPE, columns=columns), span(1, bench.rows), number)


def race(bench: Bench, title: str, stored: Rows | None, rows: Rows, outcome: str) -> Race:
    # New rows take the least time, and vary the most.
    names, rounds = ", ".join(COLUMNS), bench.rounds * (1 if stored else 3)

    def reset() -> None:
        fill = f"\\copy feed ({names}) from '{stored.binary()}' (format binary, freeze)\n" if stored else ""
        sql(f"begin; {SHAPE.create()}\n{fill} commit; analyze feed;")
        bench.settle()

    def verify(_: str) -> None:
        expect("the digest of feed", digest(f"select {names} from feed"), expected(rows.query()))

    reset()
    field: dict[str, tuple[Action, int]] = {}
    for place, (name, rules) in enumerate(TARGETS.items()):
        path = scratch("feed.toml")
        path.write_text(f'name = "feed{place}"\ntable = "feed"\n{rules}')
        bench.services.command("target", "apply", path)
        load = partial(bench.services.load, rows.csv(), "--target", f"feed{place}", **{outcome: bench.rows})
        field[name] = (load, rounds)
    return Race(title, f"{bench.rows:,} records", PLAIN, take_turns(field, reset, verify))


def figure(result: Race, name: str) -> str:
    return duration(result.median(name)) + ("" if name == PLAIN else f" ({result.ratio(name):.2f})")


def measure(bench: Bench) -> Iterator[Table]:
    first, second = edition(bench, 1), edition(bench, 2)
    results = [
        race(bench, "New", None, first, "inserted"),
        race(bench, "Changed", first, second, "updated"),
        race(bench, "Unchanged", first, first, "unchanged"),
    ]
    note = f"{bench.rows:,} records; the median, and its ratio to the import with no rules."
    rows = [[r.title, *(figure(r, name) for name in TARGETS), str(len(r.seconds[PLAIN]))] for r in results]
    yield Table("A feed", note, ["Rows", *TARGETS, "Rounds"], rows)
