"""The other ways to get a file into a table."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .data import RAW_LINES
from .shapes import Shape
from .system import provided, run, scratch, sql


def side_by_side(scripts: list[str]) -> None:
    with ThreadPoolExecutor() as sessions:
        list(sessions.map(sql, scripts))


def expert(shape: Shape, parts: list[Path], mirrors: bool = False) -> None:
    """The baseline: a session for each part of the file, which it copies to a temporary table and merges."""
    table, names, values = shape.table, ", ".join(shape.names), shape.names[shape.key_width :]
    stored, given = (", ".join(f"{row}.{name}" for name in values) for row in (table, "incoming"))
    same_key = " and ".join(f"{table}.{name} = incoming.{name}" for name in shape.key)
    deletion = f"delete from {table} where not exists (select from incoming where {same_key});" if mirrors else ""

    def session(part: Path) -> str:
        return f"""begin;
set local temp_buffers = '512MB';
set local work_mem = '256MB';
create temp table incoming on commit drop as select {names} from {table} with no data;
\\copy incoming from '{part}' (format csv, header)
analyze incoming ({", ".join(shape.key)});
{deletion}
merge into {table} using incoming on {same_key}
when not matched then insert ({names}) values ({", ".join(f"incoming.{name}" for name in shape.names)})
when matched and ({stored}) is distinct from ({given}) then update set ({", ".join(values)}) = ({given});
commit;"""

    side_by_side([session(part) for part in parts])


def parallel_copy(shape: Shape, parts: list[Path]) -> None:
    """The floor, for new rows."""
    into = f"{shape.table} ({', '.join(shape.names)})"
    side_by_side([f"\\copy {into} from '{part}' (format csv, header)" for part in parts])


def script(shape: Shape, path: Path) -> None:
    """COPY to a temporary table, then an upsert that leaves unchanged rows alone."""
    table, (key, *values) = shape.table, shape.names
    if path.suffix == ".ndjson":
        columns, options = "line json", RAW_LINES
        source = f"select r.* from incoming, json_populate_record(null::{table}, line) r"
    else:
        columns, options, source = f"like {table}", "format csv, header", "select * from incoming"
    stored, given = (", ".join(f"{row}.{name}" for name in values) for row in (table, "excluded"))
    sql(f"""begin;
set local temp_buffers = '512MB';
create temp table incoming ({columns}) on commit drop;
\\copy incoming from '{path}' ({options})
insert into {table} {source} on conflict ({key})
do update set ({", ".join(values)}) = ({given}) where ({stored}) is distinct from ({given});
commit;""")


def copy(files: dict[str, Path]) -> None:
    sql("".join(f"\\copy {table} from '{path}' (format csv, header)\n" for table, path in files.items()))


def pgloader(shape: Shape, path: Path) -> None:
    commands = scratch("pgloader.load")
    commands.write_text(f"""load csv from '{path}'
        into {provided("DATABASE_URL")} target table {shape.table}
        with skip header = 1, fields optionally enclosed by '"', fields terminated by ',', drop indexes
        set maintenance_work_mem to '512MB';""")
    run("pgloader", "--root-dir", scratch("pgloader"), commands)


def dlt(shape: Shape, path: Path) -> None:
    env = {
        "DESTINATION__POSTGRES__CREDENTIALS": provided("DATABASE_URL"),
        "DLT_DATA_DIR": str(scratch("dlt")),
        "RUNTIME__DLTHUB_TELEMETRY": "false",
        # Several files let dlt normalize and load in parallel.
        "DATA_WRITER__FILE_MAX_ITEMS": "250000",
        "NORMALIZE__WORKERS": run("nproc"),
    }
    run(sys.executable, "-m", "bench.dlt_pipeline", path, shape.table, env=env)


def adbc(shape: Shape, path: Path) -> None:
    run(sys.executable, "-m", "bench.adbc_loader", provided("DATABASE_URL"), path, shape.table)
