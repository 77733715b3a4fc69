//! Choosing how records are matched with stored rows.

mod missing;
mod parts;

use std::collections::BTreeSet;

pub use self::parts::KeyPart;
use crate::names::shown;
use crate::options::Mode;
use crate::plan::{Fill, Matching, Node, Plan};
use crate::{Code, Notice};

/// The columns that a file has fields for, for each node of a plan.
pub type Supplied = Vec<BTreeSet<usize>>;

impl Plan {
    /// For each node, the columns that are not yet known to be supplied, and that would change its matching.
    ///
    /// A root that has a key keeps it: a later record is then matched on it or rejected, and never written wrongly.
    pub fn undecided(&self, supplied: &Supplied, mode: Mode) -> Supplied {
        let of_node = |(node, supplied): (&Node, &BTreeSet<usize>)| {
            let has_key = || mode == Mode::Append || node.first_index_among(supplied).is_some();
            if node.named_key.is_some() || node.parent.is_none() && has_key() {
                return BTreeSet::new();
            }
            let full = node.table.unique_indexes().filter(|(_, index)| index.predicate.is_none());
            let lacks = |column: &usize| !node.has(*column, supplied);
            let lacking =
                full.map(|(_, index)| index.columns.iter().copied().filter(lacks).collect::<Vec<_>>());
            let can_come =
                |columns: &Vec<usize>| columns.iter().all(|&c| matches!(node.fills[c], Fill::Field(_)));
            lacking.take_while(|columns| !columns.is_empty()).filter(can_come).flatten().collect()
        };
        self.nodes.iter().zip(supplied).map(of_node).collect()
    }

    /// Chooses each node's matching, and gives the warning that the import should carry, if any.
    pub fn choose_keys(&mut self, supplied: &Supplied, mode: Mode) -> Result<Option<Notice>, Notice> {
        for (node, supplied) in self.nodes.iter_mut().zip(supplied) {
            node.matching = match node.parent {
                None if mode == Mode::Append => Matching::Append,
                None => node.key_among(supplied)?.unwrap_or(Matching::Append),
                Some(_) => node.child_matching(supplied),
            };
        }
        let root = self.root();
        if root.matching != Matching::Append || mode == Mode::Append || supplied[0].is_empty() {
            return Ok(None);
        }
        let usable = |key: &[usize]| key.iter().all(|&column| root.has(column, &supplied[0]));
        missing::no_key(root, mode, usable).map(Some)
    }
}

impl Node {
    /// The unique index that makes `key` unique within the scope. One on the columns themselves comes before one on
    /// expressions, and of each sort a partial one is the last resort.
    pub fn index_for(&self, key: &[usize]) -> Option<usize> {
        let within = |some: &[usize], others: &[usize]| {
            some.iter().all(|column| others.contains(column) || self.fills[*column].is_scope())
        };
        let unique = self.table.all_unique_indexes();
        let unique = unique.filter(|(place, _)| self.named_index.is_none_or(|named| named == *place));
        let fitting =
            unique.filter(|(_, i)| within(&i.used_columns(), key) && within(key, &i.used_columns()));
        let best = fitting.min_by_key(|(_, index)| (index.columns.is_empty(), index.predicate.is_some()));
        best.map(|(place, _)| place)
    }

    fn has(&self, column: usize, supplied: &BTreeSet<usize>) -> bool {
        let fill = &self.fills[column];
        let needs_no_field =
            fill.is_scope() || fill.can_stand_in() || matches!(fill, Fill::Ordinal | Fill::Occurrence);
        needs_no_field || supplied.contains(&column)
    }

    fn named_matching(&self) -> Option<Matching> {
        self.named_key.as_ref().map(|key| Matching::Key { columns: key.clone(), index: self.index_for(key) })
    }

    fn first_index_among(&self, supplied: &BTreeSet<usize>) -> Option<Matching> {
        let mut full = self.table.unique_indexes().filter(|(_, index)| index.predicate.is_none());
        let (place, index) = full.find(|(_, index)| index.columns.iter().all(|&c| self.has(c, supplied)))?;
        Some(Matching::Key { columns: index.columns.clone(), index: Some(place) })
    }

    fn key_among(&self, supplied: &BTreeSet<usize>) -> Result<Option<Matching>, Notice> {
        let lacking = self.named_key.iter().flatten().find(|&&column| !self.has(column, supplied));
        // A file with no records shows no fields, and lacks nothing.
        let Some(&column) = lacking.filter(|_| !supplied.is_empty()) else {
            return Ok(self.named_matching().or_else(|| self.first_index_among(supplied)));
        };
        let name = &self.table.columns[column].name;
        let message = format!(
            "The file has no field for the key column {}. Add one, name it with map.{name}, \
             or choose another key.",
            shown(name)
        );
        let others = self.table.unique_indexes().map(|(_, index)| &index.columns);
        let others = others.filter(|key| key.iter().all(|&column| self.has(column, supplied)));
        let others = others.map(|key| self.table.names_of(key).join(","));
        Err(Notice::new(Code::MissingKey, message).ask_for(&format!("map.{name}")).offer("key", others))
    }

    fn child_matching(&self, supplied: &BTreeSet<usize>) -> Matching {
        let ordinals = self.columns_where(|fill| *fill == Fill::Ordinal);
        let by_ordinal = (!ordinals.is_empty()).then_some(Matching::Key { columns: ordinals, index: None });
        self.named_matching()
            .or_else(|| self.first_index_among(supplied))
            .or(by_ordinal)
            .unwrap_or(Matching::Position)
    }
}
