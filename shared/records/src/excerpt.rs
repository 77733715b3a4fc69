//! The text of a file's first records, field by field, whatever its format.

use std::collections::HashMap;

use model::preview::{PreviewField, PreviewRow};

const ROWS: usize = 10;
const SAMPLES: usize = 3;
const LONGEST_VALUE: usize = 200;
/// Each JSON record may bring new ones.
const MOST_FIELDS: usize = 4096;

#[derive(Default)]
pub struct Excerpt {
    pub fields: Vec<PreviewField>,
    pub rows: Vec<PreviewRow>,
    places: HashMap<String, usize>,
    rows_seen: usize,
}

impl Excerpt {
    /// Gives its place. A header may have a name twice.
    pub(crate) fn add_field(&mut self, name: &str) -> usize {
        self.fields.push(PreviewField { name: name.to_owned(), ..PreviewField::default() });
        self.fields.len() - 1
    }

    /// The place of the field of this name, which is added if it is new and there is room.
    pub(crate) fn find_field(&mut self, name: &str) -> Option<usize> {
        if !self.places.contains_key(name) && self.fields.len() < MOST_FIELDS {
            let place = self.add_field(name);
            self.places.insert(name.to_owned(), place);
        }
        self.places.get(name).copied()
    }

    pub(crate) fn begin_row(&mut self, line: u64) {
        self.rows_seen += 1;
        self.rows.extend(
            (self.rows_seen <= ROWS).then(|| PreviewRow { line: Some(line), ..PreviewRow::default() }),
        );
    }

    /// A value of the present row.
    pub(crate) fn put(&mut self, field: usize, text: &str) {
        let cut = || match text.char_indices().nth(LONGEST_VALUE) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.to_owned(),
        };
        let samples = &mut self.fields[field].samples;
        if samples.len() < SAMPLES && !text.trim().is_empty() {
            samples.extend(Some(cut()).filter(|sample| !samples.contains(sample)));
        }
        if let Some(row) = self.rows.get_mut(self.rows_seen - 1) {
            row.values.resize(row.values.len().max(field + 1), None);
            row.values[field] = Some(cut());
        }
    }

    /// Leaves out the fields that have neither a name nor a value, and gives each row a value for all the others.
    pub(crate) fn finish(mut self) -> Self {
        let is_shown = |field: &PreviewField| !field.name.is_empty() || !field.samples.is_empty();
        for row in &mut self.rows {
            let values = row.values.drain(..).chain(std::iter::repeat(None)).zip(&self.fields);
            row.values = values.filter(|(_, field)| is_shown(field)).map(|(value, _)| value).collect();
        }
        self.fields.retain(is_shown);
        self
    }

    /// In an order that is the same for any file with these fields.
    pub fn sorted_names(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.fields.iter().map(|field| field.name.as_str()).filter(|name| !name.is_empty()).collect();
        names.sort_unstable();
        names
    }
}
