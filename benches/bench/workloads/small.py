"""A small import's round trip: one client process against another."""

from collections.abc import Iterator
from functools import partial

from .. import contenders
from ..context import Bench
from ..data import Rows, span, verify
from ..race import Action, take_turns
from ..results import Race
from ..shapes import SMALL
from ..system import sql

HUNDRED = Rows(SMALL, span(1, 100))


def round_trips(bench: Bench) -> dict[str, list[float]]:
    path, rounds = HUNDRED.csv(), 7 * bench.rounds
    bench.reset(SMALL)
    field: dict[str, tuple[Action, int]] = {
        "Longshore": (partial(bench.services.load, path, "--table", SMALL.table, inserted=100), rounds),
        "script": (partial(contenders.script, SMALL, path), rounds),
    }
    return take_turns(field, lambda: sql(f"delete from {SMALL.table}"), lambda _: verify(HUNDRED))


def measure(bench: Bench) -> Iterator[Race]:
    yield Race("Round trip", "100 new records", "script", round_trips(bench))
