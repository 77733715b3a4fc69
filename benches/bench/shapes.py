"""The flat tables. Each column has a type, and an expression of the row's number `i` and a hash `h` that fills it."""

from dataclasses import dataclass, field

WORDS = "'{anchor,ballast,capstan,davit,ensign,fathom,gantry,hawser,jetty,keel,lighter,mooring,pallet}'::text[]"


def word(divisor: int) -> str:
    return f"({WORDS})[h / {divisor} % 13 + 1]"


@dataclass(frozen=True)
class Shape:
    table: str
    # The first column is the primary key.
    columns: dict[str, tuple[str, str]] = field(compare=False)
    extras: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def create(self) -> str:
        columns = ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())
        return f"""drop table if exists {self.table};
            create table {self.table} ({columns}, primary key ({self.names[0]})); {self.extras}"""


COLUMNS = {
    "id": ("bigint", "i"),
    "code": ("text", "'ART-' || (100000000 + i)"),
    "title": ("varchar(80)", f"{word(1)} || ' ' || {word(13)} || ' ' || h % 1009"),
    "price": ("numeric(12,2)", "h % 100003 * 0.01"),
    "stock": ("integer", "h % 751"),
    "listed": ("boolean", "h % 7 > 0"),
    "changed_at": ("timestamptz", "to_timestamp(1700000000 + h % 50000017)"),
    "remark": ("text", f"{word(169)} || ', ' || {word(2197)} || ' or ' || {word(28561)}"),
}

ARTICLES = Shape("articles", COLUMNS, "alter table articles add check (stock >= 0);")
SMALL = Shape("small", COLUMNS, "alter table small add check (stock >= 0);")
INDEXED = Shape(
    "indexed",
    COLUMNS | {"id": ("uuid", "md5(i::text)")},
    "create unique index on indexed (code); create index on indexed (title); create index on indexed (changed_at);",
)
WIDE = Shape(
    "wide",
    {"id": COLUMNS["id"]}
    | {
        f"{name}_{n}": (kind, value.replace("h %", f"h / {n} %"))
        for n in range(1, 11)
        for name, (kind, value) in list(COLUMNS.items())[2:]
    },
)
