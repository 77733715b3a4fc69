//! Column types, each with values that a careless round trip would alter or take for equal.

/// What the types below need.
pub const DEFINITIONS: &str = "
    create extension citext;
    create type mood as enum ('sad', 'fine', 'it''s great');
    create type place as (street text, floor numeric, since timestamptz);
    create domain share as numeric(5, 2) check (value between 0 and 100);
    create domain words as text[];";

pub struct Type {
    pub column: &'static str,
    pub sql: &'static str,
    pub values: &'static [&'static str],
}

impl Type {
    pub fn is_json(&self) -> bool {
        matches!(self.sql, "json" | "jsonb")
    }
}

const fn column(column: &'static str, sql: &'static str, values: &'static [&'static str]) -> Type {
    Type { column, sql, values }
}

pub const TYPES: &[Type] = &[
    column("small", "smallint", &["0", "-32768", "32767"]),
    column("big", "bigint", &["9007199254740993", "9007199254740992", "-9223372036854775808"]),
    column("flag", "boolean", &["true", "false"]),
    column("single", "real", &["0", "-0", "NaN", "0.1", "1e-45", "-Infinity"]),
    column("double", "float8", &["0", "-0", "NaN", "0.30000000000000004", "1e300", "Infinity"]),
    column(
        "exact",
        "numeric",
        &["1", "1.0", "1.00", "0.000", "NaN", "-123456789012345678901234567890.12345"],
    ),
    column("price", "numeric(8, 2)", &["1", "1.004", "1.005", "-999999.99", "0"]),
    column("cost", "money", &["1.50", "-1234567.89", "0"]),
    column("remark", "text", &["", " ", "NULL", "\\N", "two\nlines\t\"quoted\", 'too'", "żółw 🐢", "=1+1"]),
    column("short", "varchar(4)", &["a", "a ", "abcd", "abcd   "]),
    column("padded", "char(5)", &["a", "a  ", " a", "", "żółw"]),
    column("spaced", "bpchar", &["a", "a  ", " a", "", " "]),
    column("email", "citext", &["ada@example.com", "ADA@example.com", "bo@example.com"]),
    column("born", "date", &["2024-02-29", "0001-01-01", "infinity", "-infinity"]),
    column("opens", "time", &["00:00", "23:59:59.999999", "12:30"]),
    column("closes", "timetz", &["12:00+02:00", "10:00+00:00", "23:59:59.5-09:30"]),
    column("local", "timestamp(3)", &["2024-03-31 02:30", "1999-12-31 23:59:59.9996", "infinity"]),
    column("instant", "timestamptz", &["2024-03-25T10:00:00.000001Z", "1883-01-01T12:00+02:00", "-infinity"]),
    column("lasts", "interval", &["1 day", "24 hours", "1 month", "30 days", "PT0.000001S", "-3 days"]),
    column("token", "uuid", &["00000000-0000-0000-0000-000000000000", "A0EEBC999C0B4EF8BB6D6BB9BD380A11"]),
    column("bytes", "bytea", &["\\x00", "\\x00ff5c", "plain"]),
    column(
        "spelt",
        "json",
        &[r#"{"b": 1, "a": 2}"#, r#"{"b":1,"a":2}"#, r#"{"a":1,"a":1.0}"#, "null", r#""x""#],
    ),
    column("document", "jsonb", &[r#"{"a": 1}"#, r#"{"a": 1.0}"#, "[]", "null", r#""null""#]),
    column("numbers", "integer[]", &["{}", "{1,NULL}", "{{1,2},{3,4}}", "{1,2,3,4}"]),
    column("doubles", "float8[]", &["{0}", "{-0}", "{NaN,0.30000000000000004}"]),
    column("labels", "words", &["{}", r#"{""}"#, r#"{"NULL",NULL}"#, r#"{"a,b","c\"d"}"#]),
    column("mood", "mood", &["sad", "fine", "it's great"]),
    column("moods", "mood[]", &["{sad,fine}", "{}"]),
    column("span", "numrange", &["empty", "[1,2)", "[1.0,2.00)", "(,)"]),
    column("stay", "tstzrange", &["[2024-01-01T00:00Z,2024-02-01T00:00Z)", "[2024-01-01T00:00Z,)"]),
    column("place", "place", &["(,,)", r#"("",1.0,)"#, r#"("",1.00,)"#, r#"("a, b",2,2024-01-01T00:00Z)"#]),
    column("share", "share", &["0", "12.345", "100"]),
    column("address", "inet", &["10.0.0.1", "10.0.0.1/8", "2001:db8::1"]),
    column("spot", "point", &["(0,0)", "(0.1,1e-7)"]),
    column("bits", "varbit", &["0", "00", "101"]),
];
