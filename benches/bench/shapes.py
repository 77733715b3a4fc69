"""The flat tables. Each column has a type, and an expression of the row's number `i` and a hash `h` that fills it."""

from dataclasses import dataclass, field

WORDS = "'{anchor,ballast,capstan,davit,ensign,fathom,gantry,hawser,jetty,keel,lighter,mooring,pallet}'::text[]"


def word(divisor: int) -> str:
    return f"({WORDS})[h / {divisor} % 13 + 1]"


@dataclass(frozen=True)
class Shape:
    table: str
    # Those that a file has. The first `key_width` are the key.
    columns: dict[str, tuple[str, str]] = field(compare=False)
    extras: str = ""
    key_width: int = 1
    # What follows the columns, in place of a primary key on the key.
    rest: str = ""
    # What the table needs.
    before: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def key(self) -> list[str]:
        return self.names[: self.key_width]

    def create(self) -> str:
        columns = ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())
        rest = self.rest or f"primary key ({', '.join(self.key)}))"
        return f"""drop table if exists {self.table}; {self.before}
            create table {self.table} ({columns}, {rest}; {self.extras}"""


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
MEMBERS = Shape(
    "members",
    {
        "club": ("integer", "i % 40"),
        "handle": ("text", "substr(md5(i::text), 1, 10) || '@club.example'"),
        "name": ("text", f"initcap({word(1)}) || ' ' || h % 10007"),
        "plan": ("plan", "(enum_range(null::plan))[h % 3 + 1]"),
        "joined": ("date", "date '2001-01-01' + (h % 9001)::integer"),
        "interests": ("text[]", f"array[{word(13)}, {word(169)}]"),
        "profile": ("jsonb", f"jsonb_build_object('visits', h % 503, 'berth', {word(2197)})"),
    },
    key_width=2,
    rest="""id bigint generated always as identity primary key, unique (club, handle),
        foreign key (club) references clubs)""",
    # The type is made once, as the hash of an enum's value is that of its OID.
    before="""drop table if exists clubs;
        select $$create type plan as enum ('trial', 'yearly', 'life')$$ where to_regtype('plan') is null \\gexec
        create table clubs (id integer primary key); insert into clubs select generate_series(0, 39);""",
)
READINGS = Shape(
    "readings",
    {
        "id": ("uuid", "md5(i::text)"),
        "taken_at": ("timestamptz", "to_timestamp(1700000000 + i * 30)"),
        "sensor": ("text", word(1)),
        "level": ("bigint", "h % 90001"),
    },
    "".join(
        f"""create table readings_{n} partition of readings
            for values from (to_timestamp({1700000000 + n * 2000000})) to (to_timestamp({1702000000 + n * 2000000}));"""
        for n in range(12)
    )
    + "create table readings_later partition of readings default;",
    key_width=2,
    rest="primary key (id, taken_at)) partition by range (taken_at)",
)
