//! Writing changes as NDJSON, or as CSV that is safe in a spreadsheet.

use model::catalog::Kind;
use model::changes::ChangeAction;
use records::escape::{NULL, escape, guard, passes_for_value};
use records::write_row;
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::render::{Change, Field};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Ndjson,
    Csv,
}

#[derive(Serialize, ToSchema)]
pub struct ChangeLine<'a> {
    /// With its schema.
    table: String,
    action: ChangeAction,
    /// Null for a row that no record names.
    #[schema(required)]
    line: Option<u64>,
    /// In a set: the file of the record that wrote it. A mirror's deletes have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    /// The columns that the import matches on, or else the primary key.
    #[schema(value_type = Object)]
    key: Fields<'a>,
    /// Null for an insert. An update has only the columns that changed.
    #[schema(value_type = Option<Object>, required)]
    old: Option<Fields<'a>>,
    /// Null for a delete, unless it only marked the row.
    #[schema(value_type = Option<Object>, required)]
    new: Option<Fields<'a>>,
}

struct Fields<'a>(Vec<Field<'a>>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let values = self.0.iter().map(|field| serde_json::from_str(field.json.unwrap_or("null")));
        let values: Vec<&RawValue> = values.collect::<Result<_, _>>().map_err(Error::custom)?;
        serializer.collect_map(self.0.iter().map(|field| &field.column.name).zip(values))
    }
}

impl Format {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Ndjson => "application/x-ndjson",
            Self::Csv => "text/csv; charset=utf-8",
        }
    }

    /// A sheet's has the byte order mark without which Excel does not read UTF-8.
    pub fn header(self, files: &[String]) -> String {
        match self {
            Self::Ndjson => String::new(),
            Self::Csv => format!(
                "\u{feff}table,action,line,key,column,old,new{}\r\n",
                if files.is_empty() { "" } else { ",file" }
            ),
        }
    }

    /// `files` has the names of a set's.
    pub fn write(self, change: Change<'_>, files: &[String], out: &mut String) -> serde_json::Result<()> {
        let file = change.file.and_then(|number| files.get(number as usize)).map(String::as_str);
        if self == Self::Csv {
            write_cells(&change, (!files.is_empty()).then(|| escape(file.unwrap_or_default())), out);
            return Ok(());
        }
        let Change { table, action, line, key, old, new, .. } = change;
        let (table, key, old, new) = (table.to_string(), Fields(key), old.map(Fields), new.map(Fields));
        out.extend([&serde_json::to_string(&ChangeLine { table, action, line, file, key, old, new })?, "\n"]);
        Ok(())
    }
}

/// A line for each cell, and one for a row that has none to show.
fn write_cells(change: &Change<'_>, file: Option<String>, out: &mut String) {
    let part =
        |field: &Field<'_>| format!("{}={}", field.column.name, text(field).as_deref().unwrap_or(NULL));
    let key = change.key.iter().map(part).collect::<Vec<_>>().join(", ");
    let line = change.line.map(|line| line.to_string()).unwrap_or_default();
    let start = [escape(&change.table.to_string()), change.action.to_string(), line, escape(&key)];
    let mut write =
        |rest: [String; 3]| write_row(',', start.iter().cloned().chain(rest).chain(file.clone()), out);

    let sides = [&change.old, &change.new].map(|side| side.as_deref().unwrap_or_default());
    let fullest = if change.old.is_some() { sides[0] } else { sides[1] };
    for name in fullest.iter().map(|field| &field.column.name) {
        let [old, new] = sides.map(|side| side.iter().find(|field| field.column.name == *name).map(cell));
        write([escape(name), old.unwrap_or_default(), new.unwrap_or_default()]);
    }
    if fullest.is_empty() {
        write(Default::default());
    }
}

/// A string without its quotes, and all else as JSON. None for NULL.
fn text(field: &Field<'_>) -> Option<String> {
    let json = field.json?;
    let is_string = json.starts_with('"') && field.column.value_type.kind != Kind::Json;
    Some(is_string.then(|| serde_json::from_str(json).ok()).flatten().unwrap_or_else(|| json.to_owned()))
}

fn cell(field: &Field<'_>) -> String {
    match text(field) {
        None => NULL.to_owned(),
        Some(text) if field.column.value_type.kind.is_text() && passes_for_value(&text) => guard(&text, true),
        Some(text) => escape(&text),
    }
}
