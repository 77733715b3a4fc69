//! Changes as columns of text, old beside new.

use indexmap::IndexMap;
use model::set::names::base;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::client::failure::Failure;
use crate::client::output::escaped;
use crate::client::table::aligned;

const TITLES: [&str; 7] = ["TABLE", "ACTION", "LINE", "KEY", "COLUMN", "OLD", "NEW"];
/// A timestamp just fits.
const LONGEST: usize = 34;
/// What is kept before the first difference, where two long values start alike.
const LEAD: usize = 8;

/// As the server wrote them, so that a number keeps every digit.
type Fields = IndexMap<String, Box<RawValue>>;

#[derive(Deserialize)]
struct Change {
    table: String,
    action: String,
    line: Option<u64>,
    file: Option<String>,
    key: Fields,
    old: Option<Fields>,
    new: Option<Fields>,
}

pub struct Grid {
    rows: Vec<[String; 7]>,
    /// They only grow, so that later lines stay under the titles as far as they can.
    widths: [usize; 7],
    has_titles: bool,
    /// The most columns to show of a row that is inserted or deleted.
    most_columns: usize,
}

impl Grid {
    pub fn new(most_columns: usize) -> Self {
        Self { rows: Vec::new(), widths: [0; 7], has_titles: false, most_columns }
    }

    /// Takes a line of NDJSON.
    pub fn push(&mut self, json: &[u8]) -> Result<(), Failure> {
        let change: Change = serde_json::from_slice(json)?;
        if !std::mem::replace(&mut self.has_titles, true) {
            self.rows.push(TITLES.map(str::to_owned));
        }
        let key: Vec<_> = change.key.iter().map(|(name, json)| format!("{name}={}", bare(json))).collect();
        let file = change.file.as_deref().map(|file| escaped(base(file)));
        let place = file.into_iter().chain(change.line.map(|line| line.to_string()));
        let mut start = [
            escaped(change.table.strip_prefix("public.").unwrap_or(&change.table)),
            escaped(&change.action),
            place.collect::<Vec<_>>().join(":"),
            cut(&escaped(&key.join(", ")), 0, 2 * LONGEST),
        ];
        for [column, old, new] in self.cells(&change) {
            let [table, action, line, key] = std::mem::take(&mut start);
            self.rows.push([table, action, line, key, column, old, new]);
        }
        Ok(())
    }

    /// At least one column with its old and its new value.
    fn cells(&self, Change { action, key, old, new, .. }: &Change) -> Vec<[String; 3]> {
        let is_update = action == "update";
        let names = old.as_ref().or(new.as_ref()).into_iter().flat_map(IndexMap::keys);
        let mut names: Vec<_> = names.filter(|name| is_update || !key.contains_key(*name)).collect();
        // The mark of a soft delete comes first.
        names.sort_by_key(|name| !new.as_ref().is_some_and(|new| new.contains_key(*name)));
        let fits = is_update || names.len() <= self.most_columns.saturating_add(1);
        let more = if fits { 0 } else { names.drain(self.most_columns..).count() };
        let beside = |name: &String| {
            let [old, new] = [old, new].map(|side| side.as_ref().and_then(|side| side.get(name)));
            let [old, new] = side_by_side([old, new].map(|json| json.map_or("", |json| spelt(json))));
            [escaped(name), old, new]
        };
        let mut cells: Vec<_> = names.into_iter().map(beside).collect();
        if more > 0 {
            cells.push([format!("({more} more)"), String::new(), String::new()]);
        }
        cells.resize(cells.len().max(1), Default::default());
        cells
    }

    /// Those of the changes pushed since the last call.
    pub fn take_lines(&mut self) -> Vec<String> {
        aligned(&std::mem::take(&mut self.rows), &mut self.widths)
    }
}

/// A string keeps its quotes, which tell it from NULL and show its spaces.
fn spelt(json: &RawValue) -> &str {
    if json.get() == "null" { "NULL" } else { json.get() }
}

fn bare(json: &RawValue) -> String {
    serde_json::from_str(json.get()).unwrap_or_else(|_| spelt(json).to_owned())
}

/// Harmless and short, but never cut so that they look the same.
fn side_by_side(values: [&str; 2]) -> [String; 2] {
    let [old, new] = values.map(escaped);
    let alike = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let is_long = [&old, &new].iter().any(|text| text.chars().nth(LONGEST).is_some());
    let from = if is_long && alike + LEAD >= LONGEST { alike - LEAD } else { 0 };
    [old, new].map(|text| cut(&text, from, LONGEST))
}

fn cut(text: &str, from: usize, longest: usize) -> String {
    let mut rest = (from > 0).then_some('…').into_iter().chain(text.chars().skip(from));
    let mut kept: String = rest.by_ref().take(longest).collect();
    if rest.next().is_some() {
        kept.pop();
        kept.push('…');
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_cut_around_their_first_difference() {
        let (start, end) = ("é".repeat(100), "z".repeat(100));
        let [old, new] = side_by_side([&format!("{start}1{end}"), &format!("{start}2")]);
        assert_eq!((&*old, &*new), ("…éééééééé1zzzzzzzzzzzzzzzzzzzzzzz…", "…éééééééé2"));
        assert_eq!(side_by_side([&end, ""]), [format!("{}…", &end[..33]), String::new()]);
    }

    #[test]
    fn a_whole_row_is_shortened_but_an_update_is_not() {
        let (mut grid, row) =
            (Grid::new(1), r#"{"id": 1, "a": 9007199254740993.10, "b": null, "c": "\u009b"}"#);
        for (action, old) in [("insert", "null"), ("update", r#"{"b": 1, "c": "", "a": 0}"#)] {
            let start = r#""table": "public.t", "line": 2, "key": {"id": 1}"#;
            grid.push(format!(r#"{{{start}, "action": "{action}", "old": {old}, "new": {row}}}"#).as_bytes())
                .unwrap();
        }
        let expected = [
            r"TABLE  ACTION  LINE  KEY   COLUMN    OLD  NEW",
            r"t      insert  2     id=1  a              9007199254740993.10",
            r"                           (2 more)",
            r"t      update  2     id=1  b         1    NULL",
            r#"                           c         ""   "\u009b""#,
            r"                           a         0    9007199254740993.10",
        ];
        assert_eq!(grid.take_lines(), expected);
    }
}
