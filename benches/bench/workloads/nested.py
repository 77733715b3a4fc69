"""Purchases of three parcels of four items, against COPY of the finished tables with their ids already known."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import contenders
from ..context import Bench
from ..data import RAW_LINES, digest, expected, file
from ..race import Action, take_turns
from ..results import Race
from ..system import expect, sql

ROWS_PER_RECORD = 1 + 3 + 3 * 4
PURCHASE = "'P-' || p as reference, to_timestamp(1700000000 + p * 60) as placed_at"
GOOD = "(p * 7 + c) % 500 + 1"
ITEM = "(p + c * i) % 20 + 1 as quantity, ((p * 13 + c + i) % 9973 * 0.01)::numeric(6, 2) as weight"
PARCELS, ITEMS = "generate_series(1, 3) c", "generate_series(1, 4) i"
# Generated ids differ between contenders, so the digest follows the links and leaves the ids out.
LANDED = """select reference, placed_at, c.position as c, good_id, i.position as i, quantity, weight from purchases p
    full join parcels c on c.purchase_id = p.id full join parcel_items i on i.parcel_id = c.id"""


def measure(bench: Bench) -> Iterator[Race]:
    count = bench.rows // ROWS_PER_RECORD
    purchases = f"generate_series(1, {count}) p"
    items = f"select json_agg(item) from (select {ITEM} from {ITEMS}) item"
    parcels = f"select json_agg(json_build_object('good', 'Good ' || {GOOD}, 'items', ({items}))) from {PARCELS}"
    records = f"select {PURCHASE}, ({parcels}) as parcels from {purchases}"
    path = file(f"select translate(row_to_json(r)::text, e'\\n', '') from ({records}) r", "ndjson", RAW_LINES)
    all_items = f"{purchases}, {PARCELS}, {ITEMS}"
    finished = {
        "purchases": f"select p, {PURCHASE} from {purchases}",
        "parcels": f"select p * 3 + c, p, c, {GOOD} from {purchases}, {PARCELS} order by 1",
        "parcel_items": f"select (p * 3 + c) * 4 + i, p * 3 + c, i, {ITEM} from {all_items} order by 1",
    }
    files = {table: file(query, "csv", "format csv, header") for table, query in finished.items()}
    right = expected(f"select {PURCHASE}, c, {GOOD}, i, {ITEM} from {all_items}")

    def reset() -> None:
        sql(Path(__file__).with_suffix(".sql").read_text())
        bench.settle()

    reset()
    bench.services.command("target", "apply", Path(__file__).with_suffix(".toml"))
    field: dict[str, tuple[Action, int]] = {
        "Longshore": (partial(bench.services.load, path, "--target", "purchases", inserted=count), bench.slow_rounds),
        "COPY": (partial(contenders.copy, files), bench.slow_rounds),
    }
    seconds = take_turns(field, reset, lambda _: expect("the digest of the three tables", digest(LANDED), right))
    yield Race("Three levels, with lookups", f"{count * ROWS_PER_RECORD:,} rows", "COPY", seconds)
