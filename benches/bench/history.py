"""Fills the ledger with copies of a finished import. Tables and columns come from the catalog, so new ones follow."""

from collections.abc import Iterator
from contextlib import contextmanager

from .system import expect, sql

COLUMNS = """from information_schema.columns join information_schema.tables using (table_schema, table_name)
    where table_schema = 'longshore' and table_type = 'BASE TABLE'"""


def clone(table: str, link: str, model: str) -> str:
    def value(column: str, kind: str) -> str:
        if column == link:
            return "earlier.id"
        if kind.startswith("timestamp"):
            return f"model.{column} - earlier.age"
        return "gen_random_uuid()" if kind == "uuid" and column in ("id", "original") else f"model.{column}"

    listed = sql(f"""select column_name, data_type {COLUMNS}
        and table_name = '{table}' and is_identity = 'NO' and is_generated = 'NEVER'""")
    columns = dict(line.split("|") for line in listed.splitlines())
    return f"""insert into longshore.{table} ({", ".join(f'"{name}"' for name in columns)})
        select {", ".join(value(name, kind) for name, kind in columns.items())}
        from longshore.{table} model, earlier where model.{link} = '{model}';"""


@contextmanager
def earlier_imports(model: str, count: int) -> Iterator[None]:
    """They are spread over the last 30 days, well inside the retention period."""
    tables = sql(f"select table_name {COLUMNS} and column_name = 'import_id'").split()
    links = {"imports": "id"} | dict.fromkeys(tables, "import_id")
    sql(f"""create table earlier as select gen_random_uuid() as id, n * interval '30 days' / {count} as age
        from generate_series({count}, 1, -1) n;""")
    try:
        sql("".join(clone(t, link, model) + f"vacuum analyze longshore.{t};" for t, link in links.items()))
        seeded = sql("select count(*) from longshore.imports join earlier using (id)")
        expect("the number of earlier imports", int(seeded), count)
        yield
    finally:
        for table, link in reversed(links.items()):
            sql(f"delete from longshore.{table} where {link} in (select id from earlier); vacuum longshore.{table};")
        sql("drop table earlier")
