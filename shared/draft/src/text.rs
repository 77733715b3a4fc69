//! A draft as commented TOML.

use model::catalog::{Column, Name};
use model::names::nearest;
use model::target::Target;

use crate::drafter::Lookup;
use crate::section::{ColumnSource, Section};

pub fn target(root: &Section, lookups: &[Lookup]) -> String {
    let name = Target::inferred(String::new(), &root.table.name.name).name;
    let heading =
        format!("# Check this draft, then run: longshore target apply FILE\nname = {}\n", string(&name));
    let lookups: String = lookups.iter().map(lookup).collect();
    let options = "\n# Defaults for each request.\n[options]\n# mode = \"upsert\"\n# max_rejects = \"5%\"\n";
    heading + &section("", root) + &lookups + options
}

fn section(prefix: &str, own: &Section) -> String {
    let table = &own.table;
    let mut text = format!("table = {}\n{}{}", sql_name(&table.name), parent(own), matching(own));
    let params: Vec<_> = (0..own.sources.len()).filter(|&c| own.sources[c] == ColumnSource::Param).collect();
    if !params.is_empty() {
        text += "# The file has no field for these, so each request gives them: --param NAME=VALUE.\n";
        text += &format!("params = {}\n", list(&table.names_of(&params)));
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
    text +=
        &format!("\n# Fields match columns by name, ignoring case, spaces, _ and -.\n[{prefix}columns]\n");
    text.extend(table.columns.iter().zip(&own.sources).map(|(about, source)| column(about, source)));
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
        Some(key) => format!(
            "# A record with a stored row's key updates that row.\nkey = {}\n",
            list(&own.table.names_of(&key))
        ),
        None if own.link.is_some() => "# With no key, children are matched by position.\n# key = []\n".into(),
        None => {
            "# No unique index has all its columns in the file, so there is no key yet.\n# key = []\n".into()
        }
    }
}

fn column(column: &Column, source: &ColumnSource) -> String {
    let required = if column.not_null && column.default.is_none() { ", required" } else { "" };
    let (name, about) = (key(&column.name), format!("{}{required}", column.value_type.sql));
    let by_name = |field| format!("{name} = {{ from = {} }} # {about}", string(field));
    let rule = match source {
        ColumnSource::Link => return comment(&format!("{name}: the link to the parent")),
        ColumnSource::Generated => return comment(&format!("{name}: computed by the database")),
        ColumnSource::Named(field) => return comment(&by_name(field)),
        ColumnSource::None => return comment(&(by_name(&column.name) + "; no field in the file")),
        ColumnSource::From(field) => format!("from = {}", string(field)),
        ColumnSource::Lookup { from, lookup } => {
            format!("from = {}, lookup = {}", string(from), string(lookup))
        }
        ColumnSource::Param => format!("param = {}", string(&column.name)),
        ColumnSource::Ordinal => "ordinal = true".into(),
        ColumnSource::ImportId => "import_id = true".into(),
    };
    format!("{name} = {{ {rule} }} {}", comment(&about))
}

fn lookup(lookup: &Lookup) -> String {
    format!(
        "\n# Turns a name into an id.\n[lookups.{}]\ntable = {}\nmatch = {}\nvalue = {}\nignore_case = {}\n\
         missing = \"reject\" # or \"null\", or \"create\"\n",
        key(&lookup.name),
        sql_name(&lookup.table),
        string(&lookup.names),
        string(&lookup.ids),
        lookup.ignore_case,
    )
}

fn sql_name(name: &Name) -> String {
    let is_plain = [&name.schema, &name.name].iter().all(|part| !part.contains(['.', '"']));
    string(&if is_plain { name.to_string() } else { postgres::qualified(name) })
}

/// A JSON string is also a TOML one.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_bare { name.to_owned() } else { string(name) }
}

fn list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| string(item)).collect::<Vec<_>>().join(", "))
}

fn comment(text: &str) -> String {
    format!("# {}\n", text.replace(char::is_control, " "))
}
