//! Keys that a target may need, which a draft offers in comments as only its reader can tell.

use model::catalog::{Column, Kind};
use model::names::fold;

pub const FIELDS: &str = "
# Names for the fields that `sql` and `filter` use.
# [fields]
# kind = {}
# paid_out = { from = \"Paid out\", type = \"numeric\" }
";

pub const FILTER: &str = "# Skips the records for which this is not true.\n# filter = \"kind <> 'test'\"\n";

pub const COLUMNS: &str = "\
# An entry may also have values = { A = \"active\" } to translate a field, default = … for a blank,
# update = \"never\" or \"if_null\" to spare what an application wrote, or sql = \"…\" in place of a field.
# For a field such as a;b that lists rows of a join table, add a child of its name with split = \";\".
";

pub const OPTIONS: &str = "
# Defaults for each request.
[options]
# mode = \"upsert\"
# max_rejects = \"5%\"
# trim = true # Drops the white space around text.
# blank = \"keep\" # An empty field leaves the stored value.
# currency = \"$\" # Reads $1,299.00 and (4.50) as numbers.
";

/// A rule to start from, for a required column that the file lacks.
pub fn without_field(column: &Column) -> String {
    let kind = &column.value_type.kind;
    if fold(&column.name) == "id" && (kind.is_text() || *kind == Kind::Uuid) {
        return "sql = \"gen_random_uuid()\", update = \"never\"".to_owned();
    }
    format!("default = {}", default(column))
}

fn default(column: &Column) -> &'static str {
    match &column.value_type.kind {
        Kind::Bool => "false",
        Kind::Array(_) => "[]",
        Kind::Json => "\"{}\"",
        Kind::Int2 | Kind::Int4 | Kind::Int8 | Kind::Float4 | Kind::Float8 | Kind::Numeric(_) => "0",
        _ => "\"\"",
    }
}

/// What may follow the `from` of a column that takes a field.
pub fn reading(column: &Column) -> &'static str {
    match &column.value_type.kind {
        Kind::Array(_) => ", split = \";\"",
        // Frameworks store a blank in such a column as an empty string.
        kind if kind.is_text() && column.is_required() => ", default = \"\"",
        _ => "",
    }
}
