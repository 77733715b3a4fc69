//! A draft as commented TOML.

use model::catalog::{Column, Kind, Name};
use model::names::nearest;
use model::target::{Now, Target};

use crate::conventions::is_version;
use crate::drafter::Lookup;
use crate::hints;
use crate::section::{ColumnSource, Section};

pub fn target(name: Option<&str>, root: &Section, lookups: &[Lookup]) -> String {
    let name = name.map_or_else(|| Target::name_for(&root.table.name.name), str::to_owned);
    let heading =
        format!("# Check this draft, then run: longshore target apply FILE\nname = {}\n", string(&name));
    let lookups: String = lookups.iter().map(lookup).collect();
    heading + &section("", root) + &lookups + hints::FIELDS + hints::OPTIONS
}

fn section(prefix: &str, own: &Section) -> String {
    let table = &own.table;
    let mut text = format!("table = {}\n{}{}", sql_name(&table.name), parent(own), matching(own));
    let params: Vec<_> = (0..own.sources.len()).filter(|&c| own.sources[c] == ColumnSource::Param).collect();
    if !params.is_empty() {
        text += "# The file has no field for these, so each request gives them: --param NAME=VALUE.\n";
        text += &format!("params = {}\n", list(&table.names_of(&params)));
    }
    if let Some(mark) = own.soft_delete() {
        text += "# What would delete a row marks it here, and a record with its key brings it back.\n";
        text += &format!("soft_delete = {}\n", string(&table.columns[mark].name));
    }
    if own.link.is_none() {
        text += &(newer(own) + hints::FILTER);
    }
    if !own.group_by.is_empty() {
        text += "# Consecutive rows with equal values make one record, with a child for each row.\n";
        text += &format!("group_by = {}\n", list(&own.group_by));
    }
    if !own.spare.is_empty() {
        let fields: Vec<_> = own.spare.iter().map(|(field, _)| field.clone()).collect();
        text +=
            "\n# These fields match no column. Name each in a `from` below, or leave it here to drop it.\n";
        for field in &fields {
            if let Some(near) = nearest(field, table.column_names()) {
                text += &comment(&format!("  {field}: the nearest column is {near}"));
            }
        }
        text += &format!("ignore = {}\n", list(&fields));
    }
    text += "\n# Fields match columns by name, ignoring case, spaces, _ and -.\n";
    text += &format!("{}[{prefix}columns]\n", if own.link.is_none() { hints::COLUMNS } else { "" });
    let key_columns = own.key().unwrap_or_default();
    for (place, (about, source)) in table.columns.iter().zip(&own.sources).enumerate() {
        text += &column(about, source, key_columns.contains(&place));
    }
    for (field, child) in &own.children {
        let path = format!("{prefix}children.{}", key(field));
        text += "\n# Stored children that a record lacks are deleted, unless absent = \"keep\".\n";
        text += &format!("[{path}]\n{}", section(&format!("{path}."), child));
    }
    text
}

/// The link, where the catalog alone would not decide it.
fn parent(own: &Section) -> String {
    let rivals = |to: &Name| own.table.foreign_keys.iter().filter(|key| key.references == *to).count();
    let Some(link) = own.link.as_ref().filter(|link| rivals(&link.references) > 1) else {
        return String::new();
    };
    let pairs = own.table.names_of(&link.columns).into_iter().zip(&link.referenced_columns);
    let pairs: Vec<_> = pairs.map(|(ours, theirs)| format!("{} = {}", key(&ours), string(theirs))).collect();
    format!(
        "# Several foreign keys lead to the parent. Check this one.\nparent = {{ {} }}\n",
        pairs.join(", ")
    )
}

fn matching(own: &Section) -> String {
    match own.key() {
        Some(key) => {
            let parts =
                own.key_index().filter(|index| index.columns.is_empty()).map(|index| index.parts_text());
            format!(
                "# A record with a stored row's key updates that row.\n{}key = {}\n",
                parts.map(|parts| comment(&format!("They are compared by {parts}."))).unwrap_or_default(),
                list(&own.shadowed_key().unwrap_or_else(|| own.table.names_of(&key)))
            )
        }
        None if own.link.is_some() => "# With no key, children are matched by position.\n# key = []\n".into(),
        None => {
            "# No unique index has all its columns in the file, so there is no key yet.\n# key = []\n".into()
        }
    }
}

fn newer(own: &Section) -> String {
    let mut columns = own.table.columns.iter().zip(&own.sources);
    match columns.find(|(column, source)| is_version(column) && source.field().is_some()) {
        Some((column, _)) => {
            comment("Skips a record that is older than its stored row.")
                + &comment(&format!("newer = {}", string(&column.name)))
        }
        None => String::new(),
    }
}

fn column(column: &Column, source: &ColumnSource, is_key: bool) -> String {
    let required = if column.is_required() { ", required" } else { "" };
    let (name, about) = (key(&column.name), format!("{}{required}", column.value_type.sql));
    let hint = if is_key { "" } else { hints::reading(column) };
    let by_name = |field| format!("{name} = {{ from = {}{hint} }} # {about}", string(field));
    let rule = match source {
        ColumnSource::Link => return comment(&format!("{name}: the link to the parent")),
        ColumnSource::Generated => return comment(&format!("{name}: computed by the database")),
        ColumnSource::Named(field) => return comment(&by_name(field)),
        ColumnSource::SoftDelete => return comment(&format!("{name}: marks deleted rows")),
        ColumnSource::None if column.is_required() => {
            let rule = hints::without_field(column);
            return comment(&format!("{name} = {{ {rule} }} # {about}; no field in the file"));
        }
        ColumnSource::None => return comment(&(by_name(&column.name) + "; no field in the file")),
        ColumnSource::From(field) => format!("from = {}", string(field)),
        ColumnSource::Lookup { from, lookup } => {
            format!("from = {}, lookup = {}", string(from), string(lookup))
        }
        ColumnSource::Param => format!("param = {}", string(&column.name)),
        ColumnSource::Ordinal => "ordinal = true".into(),
        ColumnSource::ImportId => "import_id = true".into(),
        ColumnSource::Now(Now::Insert) => "now = \"insert\"".into(),
        ColumnSource::Now(Now::Change) => "now = \"change\"".into(),
    };
    format!("{name} = {{ {rule} }} {}", comment(&about))
}

fn lookup(lookup: &Lookup) -> String {
    let unmarked = lookup.mark.as_ref().map(|mark| {
        let is_flag = mark.value_type.kind == Kind::Bool;
        let line = format!(
            "where = {{ {} = {} }}",
            key(&mark.name),
            if is_flag { "false" } else { "{ null = true }" }
        );
        // A flag may be NULL in a live row, which this would then not find.
        if is_flag && !mark.not_null { comment(&line) } else { line + "\n" }
    });
    let stamps: String =
        lookup.stamps.iter().map(|name| format!("create.{} = {{ now = \"insert\" }}\n", key(name))).collect();
    format!(
        "\n# Turns a name into an id.\n[lookups.{}]\ntable = {}\nmatch = {}\nvalue = {}\nignore_case = {}\n{}\
         missing = \"reject\" # or \"null\", or \"create\"\n{stamps}",
        key(&lookup.name),
        sql_name(&lookup.table),
        string(&lookup.names),
        string(&lookup.ids),
        lookup.ignore_case,
        unmarked.unwrap_or_default(),
    )
}

fn sql_name(name: &Name) -> String {
    let is_plain = [&name.schema, &name.name].iter().all(|part| !part.contains(['.', '"']));
    string(&if is_plain { name.to_string() } else { postgres::qualified(name) })
}

/// A JSON string is also a TOML one.
pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_bare { name.to_owned() } else { string(name) }
}

pub fn list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| string(item)).collect::<Vec<_>>().join(", "))
}

pub fn comment(text: &str) -> String {
    format!("# {}\n", text.replace(char::is_control, " "))
}
