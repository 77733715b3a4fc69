//! The column that tells apart records with the same key.

use model::names::shown;
use model::options::Mode;
use model::plan::{Fill, Node};
use model::target::Child;

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    pub(super) fn occurrence(&mut self, section: &[String], rule: &Child, node: &mut Node) {
        let named = rule.columns.keys().filter_map(|name| Some((name, node.table.find(name)?)));
        let counting: Vec<_> = named.filter(|&(_, column)| node.fills[column] == Fill::Occurrence).collect();
        for (nth, &(name, column)) in counting.iter().enumerate() {
            let path = under(section, &["columns", name, "occurrence"]);
            let value_type = &node.table.columns[column].value_type;
            if node.parent.is_some() {
                self.mistake(
                    &path,
                    "occurrence counts a file's records, so a child has none. Use ordinal = true.",
                );
            } else if nth > 0 {
                let first = shown(counting[0].0);
                self.mistake(&path, format!("Column {first} is the occurrence already. Keep one of them."));
            } else if !value_type.kind.is_integer() {
                let message = format!(
                    "Column {} is {}, and an occurrence needs a smallint, an integer or a bigint. Choose such a column.",
                    shown(name),
                    value_type.sql
                );
                self.mistake(&path, message);
            } else if self.options.mode() == Mode::Append {
                let message = format!(
                    "Column {} is an occurrence, which is part of a key, and mode=append has no key. Choose another mode.",
                    shown(name)
                );
                self.mistake(&under(&[], &["options", "mode"]), message);
            } else {
                self.require_in_key(&path, node, column);
            }
        }
    }

    /// With no key named, the index that has the column is the key, whatever other columns a file has.
    fn require_in_key(&mut self, path: &[String], node: &mut Node, column: usize) {
        if node.named_key.is_none() {
            let mut indexes = node.table.unique_indexes().map(|(_, index)| index);
            let index = indexes.find(|index| index.predicate.is_none() && index.columns.contains(&column));
            node.named_key = index.map(|index| index.columns.clone());
        }
        if !node.is_in_named_key(column) {
            let message = format!(
                "Column {} counts the records that have the rest of the key, so it must be in the key. {}",
                shown(node.slot_name(column)),
                remedy(node, column)
            );
            let given = self.options.key.is_some().then(|| under(&[], &["options", "key"]));
            self.mistake(given.as_deref().unwrap_or(path), message);
        }
    }
}

fn remedy(node: &Node, column: usize) -> String {
    let mut unique = node.table.all_unique_indexes();
    let Some((_, index)) = unique.find(|(_, index)| index.used_columns().contains(&column)) else {
        return "Put it in a unique index with the columns that repeat, and name them all in key.".to_owned();
    };
    let key: Vec<_> = node.table.names_of(&index.used_columns()).iter().map(|name| shown(name)).collect();
    format!("To match on the index {}, give key = [{}].", shown(&index.name), key.join(", "))
}
