//! The key that a target or a request names.

use model::catalog::IndexPart;
use model::plan::{Fill, Node};

use super::resolver::Resolver;
use crate::sql::bare;

impl Resolver<'_> {
    pub(super) fn key(&mut self, path: &[String], names: &[String], node: &mut Node) {
        let key: Vec<_> = names.iter().map(|name| self.key_columns(path, name, node)).collect();
        let Some(key) = key.into_iter().collect::<Option<Vec<_>>>().filter(|key| !key.is_empty()) else {
            return;
        };
        let mut key = key.concat();
        key.sort_unstable();
        key.dedup();
        if let Some(&column) = key.iter().find(|&&c| {
            matches!(node.fills[c], Fill::Generated | Fill::ImportId | Fill::Now(_) | Fill::SoftDelete)
        }) {
            let name = &node.table.columns[column].name;
            let why = match node.fills[column] {
                Fill::SoftDelete => "is the soft_delete column",
                _ => "gets no value from the file",
            };
            self.mistake(path, format!("Column \"{name}\" {why}, so it cannot be in the key."));
        } else if node.parent.is_none() && node.index_for(&key).is_none() {
            self.mistake(path, super::advice::missing_key_index(node, &key));
        }
        node.named_key = Some(key);
    }

    /// A column, or those of an index's expression. That chooses the index, even over a plain one on the same columns.
    fn key_columns(&mut self, path: &[String], name: &str, node: &mut Node) -> Option<Vec<usize>> {
        let is_named =
            |part: &&IndexPart| !part.is_column && bare(&part.sql).eq_ignore_ascii_case(&bare(name));
        let mut indexes = node.table.unique_expression_indexes().filter(|_| node.table.find(name).is_none());
        match indexes.find_map(|(place, index)| Some((place, index.parts.iter().find(is_named)?))) {
            Some((place, part)) => {
                node.named_index = Some(place);
                Some(part.columns.clone())
            }
            None => self.column(path, &node.table, name).map(|column| vec![column]),
        }
    }
}
