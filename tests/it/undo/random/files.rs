//! Random files for a shape.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use serde_json::json;

use super::shape::Node;
use super::types::Type;

pub struct File {
    pub format: &'static str,
    pub text: String,
    /// Each record's line and `code`.
    pub codes: Vec<(u64, &'static str)>,
}

enum Field {
    Null,
    Text(&'static str),
    Json(&'static str),
    Children(Vec<Record>),
}

type Record = Vec<(&'static str, Field)>;

struct Maker<'a> {
    types: Vec<&'a Type>,
    is_csv: bool,
    random: &'a mut StdRng,
}

impl File {
    /// It lacks some columns, repeats some keys, and may have bad records.
    pub fn random(root: &Node, types: &[&Type], random: &mut StdRng) -> Self {
        let is_csv = root.children.is_empty() && random.random();
        let types = types.iter().copied().filter(|_| random.random_bool(0.85)).collect();
        let mut maker = Maker { types, is_csv, random };
        let mut file =
            Self { format: if is_csv { "csv" } else { "ndjson" }, text: String::new(), codes: Vec::new() };
        for _ in 0..maker.random.random_range(6..16) {
            let place = maker.random.random_range(0..root.fields[0].1.len());
            let record = maker.record(root, place);
            if is_csv && file.text.is_empty() {
                file.text = record.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",") + "\n";
            }
            file.codes.push((file.text.lines().count() as u64 + 1, root.fields[0].1[place]));
            file.text += &(if is_csv { as_csv(&record) } else { as_json(&record) } + "\n");
        }
        file
    }
}

impl Maker<'_> {
    /// `place` is that of its first field's value.
    fn record(&mut self, node: &Node, place: usize) -> Record {
        let mut record = vec![(node.fields[0].0, Field::Text(node.fields[0].1[place]))];
        // Most values are the usual ones for the key, so that updates change only some cells, or none.
        let novelty = *[0.0, 0.2, 0.7].choose(self.random).unwrap();
        for (name, values) in &node.fields[1..] {
            let value = self.value(values, place, novelty).filter(|value| !value.is_empty());
            record.push((name, value.map_or(Field::Null, Field::Text)));
        }
        let amount = match self.random.random_range(0..40) {
            0 => Some("many"),
            1 => Some("-1"),
            _ => self.value(&["0", "1", "2"], place, novelty),
        };
        record.push(("amount", amount.map_or(Field::Null, Field::Text)));
        for kind in self.types.clone() {
            let given = if kind.is_json() { Field::Json } else { Field::Text };
            if self.is_csv || self.random.random_bool(0.9) {
                record
                    .push((kind.column, self.value(kind.values, place, novelty).map_or(Field::Null, given)));
            }
        }
        for (name, child) in node.children {
            if self.random.random_bool(0.9) {
                let count = self.random.random_range(0..=3);
                let places = rand::seq::index::sample(self.random, child.fields[0].1.len(), count);
                record.push((name, Field::Children(places.iter().map(|n| self.record(child, n)).collect())));
            }
        }
        record
    }

    fn value(&mut self, values: &[&'static str], usual: usize, novelty: f64) -> Option<&'static str> {
        let count = values.len() + 1;
        let place = if self.random.random_bool(novelty) { self.random.random_range(0..count) } else { usual };
        values.get(place % count).copied()
    }
}

fn as_csv(record: &Record) -> String {
    let field = |(_, field): &(_, Field)| match field {
        Field::Text(text) | Field::Json(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        Field::Null | Field::Children(_) => String::new(),
    };
    record.iter().map(field).collect::<Vec<_>>().join(",")
}

/// By hand, so that JSON values keep their spelling.
fn as_json(record: &Record) -> String {
    let field = |(name, field): &(&str, Field)| match field {
        Field::Null => format!("\"{name}\":null"),
        Field::Text(text) => format!("\"{name}\":{}", json!(text)),
        Field::Json(text) => format!("\"{name}\":{text}"),
        Field::Children(all) => {
            format!("\"{name}\":[{}]", all.iter().map(as_json).collect::<Vec<_>>().join(","))
        }
    };
    format!("{{{}}}", record.iter().map(field).collect::<Vec<_>>().join(","))
}
