"""Files with bad records, against the same files clean."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..context import Bench
from ..data import Rows, span, verify
from ..race import take_turns
from ..results import Race
from ..shapes import ARTICLES, Shape

UNIQUE = replace(ARTICLES, table="coded_articles", extras="create unique index on coded_articles (code);")
GUARDED = replace(
    ARTICLES,
    table="guarded_articles",
    extras="""create or replace function guard() returns trigger language plpgsql as
        $$ begin if new.stock < 0 then raise 'stock is short'; end if; return new; end $$;
        create trigger guard before insert on guarded_articles for each row execute function guard();""",
)


@dataclass(frozen=True)
class Flaw:
    title: str
    shape: Shape
    divisor: int
    # Every record whose number is a multiple of this has that value in that column.
    every: int
    column: str
    value: str


FLAWS = [
    Flaw("Bad types and CHECKs", ARTICLES, 1, 100, "stock", "case i % 200 when 0 then 'plenty' else '-1' end"),
    Flaw("Refused by a unique index", UNIQUE, 10, 10, "code", "'ART-' || (99999999 + i)"),
    Flaw("Refused by a trigger", GUARDED, 10, 10, "stock", "'-1'"),
]


def race(bench: Bench, flaw: Flaw) -> Race:
    shape, count = flaw.shape, bench.fraction(flaw.divisor)
    rows = Rows(shape, span(1, count))
    good = Rows(shape, f"select i from ({rows.numbers}) n (i) where i % {flaw.every} > 0")
    spoilt = f"case when i % {flaw.every} = 0 then {flaw.value} else ({shape.columns[flaw.column][1]})::text end"
    load, flags = bench.services.load, ("--table", shape.table)
    dirty, clean = f"Longshore, {100 // flaw.every}% bad", "Longshore, clean"
    field = {
        dirty: (partial(load, rows.csv(**{flaw.column: spoilt}), *flags, rejected=count // flaw.every), bench.rounds),
        clean: (partial(load, rows.csv(), *flags, inserted=count), bench.rounds),
    }
    seconds = take_turns(field, lambda: bench.reset(shape), lambda name: verify(good if name == dirty else rows))
    return Race(flaw.title, f"{count:,} records", clean, seconds)


def measure(bench: Bench) -> Iterator[Race]:
    return (race(bench, flaw) for flaw in FLAWS)
