//! A target resolved against the catalog: all that is needed to turn records into rows.
//!
//! An import's plan is recorded once, before its first chunk is cut, so every chunk is read the same way. Later
//! releases read it for as long as the import is kept, so a new field here, in `catalog` or in `layout` needs a default,
//! and a new [`version::PLAN`](crate::version::PLAN).

mod fill;
mod lookup;
mod set;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::fill::{Computed, Expression, Field, Fill, Input, Purpose};
pub use self::lookup::{Constant, Lookup, NameSource, NullTest, Part};
pub use self::set::{DeferredKey, Definition, LinkEnd, Member, RunPlan};
use crate::catalog::{Index, Name, Table, ValueType};
use crate::layout::{Download, Layout, Sheet};
use crate::limits::ChunkRows;

use crate::target::Absent;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// The root first, and each parent before its children. A flat table is one node.
    ///
    /// A set's own plan has the trees of all its runs one after another, and none until its files have been read.
    pub nodes: Vec<Node>,
    pub lookups: Vec<Lookup>,
    pub finalize: Option<Name>,
    pub attachments: Option<Attachments>,
    pub actor: Actor,
    /// The root's columns to report for each record.
    pub returning: Vec<usize>,
    /// Recorded with the layout, if the file's lines are rejects.
    #[serde(default)]
    pub download: Option<Download>,
    /// Recorded with the layout, so that every cutter makes the same chunks.
    #[serde(default)]
    pub chunk_rows: Option<ChunkRows>,
    /// Likewise.
    #[serde(default)]
    pub chunk_bytes: Option<usize>,
    /// Recorded with the layout: the file is read with a decimal point that its first records did not prove.
    #[serde(default)]
    pub presumes_decimal: bool,
    #[serde(default)]
    pub filter: Option<Expression>,
    /// None if the import keeps no journal, by its options or its release.
    #[serde(default)]
    pub journal: Option<Journaling>,
    /// For a set whose files have not been read yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<Definition>,
    /// For a run of a set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunPlan>,
    /// The foreign keys that are checked only once all the tables of their cycle have been written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deferred: Vec<DeferredKey>,
    /// The `finalize` functions of a set's targets, which are called before its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finalize_first: Vec<Name>,
}

impl Plan {
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    /// One, but for a set's own plan.
    pub fn root_tables(&self) -> Vec<&Name> {
        self.nodes.iter().filter(|node| node.parent.is_none()).map(|node| &node.table.name).collect()
    }

    /// In the order in which they are called.
    pub fn finalizers(&self) -> Vec<&Name> {
        self.finalize_first.iter().chain(&self.finalize).collect()
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Send + '_ {
        (0..self.nodes.len()).filter(move |&child| self.nodes[child].parent == Some(node))
    }

    /// The header that the records' rows have: the file's own, or that of the sheet whose rejects it holds.
    pub fn sheet<'a>(&'a self, layout: &'a Layout) -> Option<&'a Sheet> {
        layout.sheet().or(self.download.as_ref().and_then(Download::sheet))
    }

    /// Where a node's field or column is in a record, with no positions: `lines[].price`.
    pub fn place_of(&self, node: usize, name: &str) -> String {
        match &self.nodes[node] {
            Node { parent: Some(parent), field, .. } => format!("{}[].{name}", self.place_of(*parent, field)),
            _ => name.to_owned(),
        }
    }

    /// The type of the values staged in a column's or an input's slot. For a lookup, that of the names that it matches.
    pub fn staged_type(&self, node: usize, slot: usize) -> &ValueType {
        let node = &self.nodes[node];
        match (node.input(slot), node.fills.get(slot).and_then(Fill::lookup)) {
            (Some(input), _) => &input.value_type,
            (None, Some(lookup)) => &self.lookups[lookup].name_type,
            (None, None) => &node.table.columns[slot].value_type,
        }
    }

    /// Whether a record may need one from a later chunk, so that chunks cannot commit apart.
    pub fn needs_single_transaction(&self) -> bool {
        self.root().table.refers_to_itself() || self.looks_inward()
    }

    /// Whether a chunk that is staged a second time gives the same rows. The admin's SQL may read the clock or a table.
    pub fn can_restage(&self) -> bool {
        let mut fills = self.nodes.iter().flat_map(|node| &node.fills);
        self.filter.is_none() && !fills.any(|fill| matches!(fill, Fill::Computed(_)))
    }

    /// Whether a lookup searches a table that the import writes, so that a name may be that of a record in the file.
    pub fn is_inward(&self, lookup: &Lookup) -> bool {
        self.nodes.iter().any(|node| lookup.reads.contains(&node.table.name))
    }

    /// Whether the root's key has a lookup.
    pub fn has_names_in_key(&self) -> bool {
        self.root().staged_key().iter().any(|&column| self.root().fills[column].lookup().is_some())
    }

    pub fn looks_inward(&self) -> bool {
        let mut used = self.nodes.iter().flat_map(|node| &node.fills).filter_map(Fill::lookup);
        used.any(|lookup| self.is_inward(&self.lookups[lookup]))
    }

    /// Adds a run's plan to its set's own.
    pub fn absorb(&mut self, run: &Self) {
        let (nodes, lookups) = (self.nodes.len(), self.lookups.len());
        for mut node in run.nodes.iter().cloned() {
            node.parent = node.parent.map(|parent| parent + nodes);
            for fill in &mut node.fills {
                if let Fill::Field(Field { lookup: Some(place), .. })
                | Fill::Computed(Computed { lookup: Some(place), .. }) = fill
                {
                    *place += lookups;
                }
            }
            self.nodes.push(node);
        }
        self.lookups.extend_from_slice(&run.lookups);
        self.deferred.extend_from_slice(&run.deferred);
        self.finalize_first.extend(run.finalize.clone());
        if let (Some(ours), Some(theirs)) = (&mut self.journal, &run.journal) {
            ours.created.extend_from_slice(&theirs.created);
        }
    }
}

/// What the catalog and the role's grants mean for the journal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Journaling {
    /// Why none can be kept, whatever the key.
    pub obstacle: Option<String>,
    /// The tables in which lookups create rows, each after its own obstacle, if it has one.
    pub created: Vec<(Option<String>, Table)>,
    /// For each node, whether the role may draw its ids before an insert.
    pub can_draw_ids: Vec<bool>,
    /// For each node.
    pub followed: Vec<Followed>,
}

/// The columns of a table on whose update foreign keys act.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Followed {
    /// Other rows are set to NULL or their default, at once or at the end of a cascade.
    pub clearing: Vec<String>,
    /// Other rows take the new value.
    pub cascading: Vec<String>,
}

impl Followed {
    pub fn is_empty(&self) -> bool {
        self.clearing.is_empty() && self.cascading.is_empty()
    }

    /// Whether a change to the column leaves rows that referred to it with no way to follow it back.
    pub fn clears_others(&self, column: &String, becomes_null: bool) -> bool {
        self.clearing.contains(column) || becomes_null && self.cascading.contains(column)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachments {
    pub store: String,
    /// Starts every key: the store's path within its bucket.
    pub prefix: String,
    /// Each as a node and one of its columns.
    pub columns: Vec<(usize, usize)>,
}

/// Who reads and writes the user's tables. By default, Longshore's own login.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Actor {
    pub role: Option<String>,
    /// Each name with its value.
    pub settings: Vec<(String, String)>,
}

/// One table of the tree, and how a record fills it.
///
/// A batch has the node's cells in **slots**: its columns, then its inputs, then each column's marks of stand-ins.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    /// The parent record's field that holds these records. Empty for the root.
    pub field: String,
    pub parent: Option<usize>,
    pub table: Table,
    /// One for each of the table's columns.
    pub fills: Vec<Fill>,
    /// The key that the target or the request names.
    pub named_key: Option<Vec<usize>>,
    /// The index that it names by an expression, as a place in the table's `indexes`.
    #[serde(default)]
    pub named_index: Option<usize>,
    pub matching: Matching,
    /// Fields to drop.
    pub ignore: Vec<String>,
    pub group_by: Vec<String>,
    pub absent: Absent,
    #[serde(default)]
    pub inputs: Vec<Input>,
    /// What parts the parent's field into one child for each piece.
    #[serde(default)]
    pub split: Option<String>,
    /// The column whose value says which of two versions of a row is the newer.
    #[serde(default)]
    pub newer: Option<usize>,
}

impl Node {
    pub fn input(&self, slot: usize) -> Option<&Input> {
        self.inputs.get(slot.checked_sub(self.fills.len())?)
    }

    pub fn input_slots(&self) -> Range<usize> {
        self.fills.len()..self.fills.len() + self.inputs.len()
    }

    /// The slot that has a cell in each row where the column's value is a stand-in, which only a new row takes.
    pub fn stand_in_slot(&self, column: usize) -> Option<usize> {
        self.fills[column].can_stand_in().then(|| self.input_slots().end + column)
    }

    /// The slots that a column's value is read into: its own, and then those of its name's later parts.
    pub fn part_slots(&self, column: usize) -> impl Iterator<Item = usize> + '_ {
        let inputs = self.input_slots().zip(&self.inputs);
        let later = inputs.filter(move |(_, input)| input.purpose == Purpose::NamePart(column));
        [column].into_iter().chain(later.map(|(slot, _)| slot))
    }

    /// Each column that is looked up by several fields, with its `part_slots`.
    pub fn names_in_parts(&self) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let with_slots = |column| (column, self.part_slots(column).collect::<Vec<_>>());
        let looked_up = self.columns_where(|fill| fill.lookup().is_some());
        looked_up.into_iter().map(with_slots).filter(|(_, slots)| slots.len() > 1)
    }

    pub fn slot_count(&self) -> usize {
        let has_stand_ins = self.fills.iter().any(Fill::can_stand_in);
        self.input_slots().end + if has_stand_ins { self.fills.len() } else { 0 }
    }

    /// How a slot is read, if it takes a field.
    pub fn field(&self, slot: usize) -> Option<&Field> {
        match self.fills.get(slot) {
            Some(Fill::Field(field)) => Some(field),
            Some(_) => None,
            None => self.input(slot).map(|input| &input.field),
        }
    }

    /// The slots that a file fills: the columns that take a field, and the inputs.
    pub fn field_slots(&self) -> impl Iterator<Item = (usize, &Field)> {
        (0..self.input_slots().end).filter_map(|slot| Some((slot, self.field(slot)?)))
    }

    /// The name of a slot's column or input.
    pub fn slot_name(&self, slot: usize) -> &str {
        self.input(slot).map_or_else(|| &self.table.columns[slot].name, |input| &input.name)
    }

    pub fn soft_delete(&self) -> Option<usize> {
        self.fills.iter().position(|fill| *fill == Fill::SoftDelete)
    }

    /// The columns whose fill passes a test.
    pub fn columns_where(&self, test: impl Fn(&Fill) -> bool) -> Vec<usize> {
        (0..self.fills.len()).filter(|&column| test(&self.fills[column])).collect()
    }

    /// The unique index that the key is under.
    pub fn key_index(&self) -> Option<&Index> {
        let Matching::Key { index: Some(index), .. } = self.matching else { return None };
        self.table.indexes.get(index)
    }

    /// The key's columns whose values come with each record.
    pub fn staged_key(&self) -> Vec<usize> {
        self.matching.columns().iter().copied().filter(|&column| self.fills[column].is_staged()).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Matching {
    /// Every record is a new row.
    #[default]
    Append,
    /// By these columns, within the scope. `index` is a place in the table's `indexes`.
    Key { columns: Vec<usize>, index: Option<usize> },
    /// Children with no key: the nth in the record is the nth stored.
    Position,
}

impl Matching {
    pub fn columns(&self) -> &[usize] {
        if let Self::Key { columns, .. } = self { columns } else { &[] }
    }
}
