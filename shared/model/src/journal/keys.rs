//! The old values on a page that may be the keys of attachments.

use super::{Page, Part, Values};
use crate::attachments::as_key;
use crate::catalog::Name;

pub struct OldKey<'a> {
    /// A place in the page's `records`.
    pub record: usize,
    pub table: &'a Name,
    pub column: &'a str,
    pub key: &'a str,
}

impl Page {
    /// The old values that have the form of a key.
    pub fn old_keys(&self) -> impl Iterator<Item = OldKey<'_>> {
        self.text_columns().flat_map(|(part, values)| self.old_keys_in(part, values))
    }

    pub(super) fn key_columns(&self) -> Vec<String> {
        let firsts = self.text_columns().filter_map(|(part, values)| self.old_keys_in(part, values).next());
        firsts.map(|old| old.column.to_owned()).collect()
    }

    fn text_columns(&self) -> impl Iterator<Item = (&Part, &Values)> {
        let columns = self.parts().flat_map(|part| part.columns.iter().map(move |values| (part, values)));
        columns.filter(|(part, values)| {
            self.shapes[part.shape].table.columns[values.column].value_type.kind.is_text()
        })
    }

    fn old_keys_in<'a>(&'a self, part: &'a Part, values: &'a Values) -> impl Iterator<Item = OldKey<'a>> {
        let table = &self.shapes[part.shape].table;
        let column = &table.columns[values.column].name;
        values.old.iter().zip(&part.records).filter_map(move |(cell, &record)| {
            Some(OldKey { record: record as usize, table: &table.name, column, key: as_key(cell.value()?)? })
        })
    }
}
