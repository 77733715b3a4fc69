//! One table's part of a draft: where each column's value is guessed to come from.

use model::catalog::{ForeignKey, Index, IndexPart, Kind, Table};
use model::names::fold;
use model::target::Now;
use records::Outline;
use tables::leaves_out_marked;

use crate::conventions::{is_import_id, marks_deletion, stamp};

const ORDINALS: [&str; 6] = ["position", "ordinal", "sortorder", "seq", "lineno", "linenumber"];
const OUTSIDE_IDS: [&str; 4] = ["externalid", "sourceid", "remoteid", "legacyid"];

#[derive(Clone, PartialEq)]
pub enum ColumnSource {
    None,
    Link,
    Generated,
    /// The field that matches the column by name.
    Named(String),
    From(String),
    Lookup {
        from: String,
        lookup: String,
    },
    Param,
    Ordinal,
    ImportId,
    Now(Now),
    SoftDelete,
}

impl ColumnSource {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Named(field) | Self::From(field) | Self::Lookup { from: field, .. } => Some(field),
            _ => None,
        }
    }
}

/// A file's field, and its records' fields if it is an array.
pub type Field = (String, Option<Outline>);

/// What is guessed of one table.
pub struct Section {
    pub table: Table,
    /// The foreign key to the parent.
    pub link: Option<ForeignKey>,
    /// One for each column.
    pub sources: Vec<ColumnSource>,
    /// The fields that nothing has taken.
    pub spare: Vec<Field>,
    pub group_by: Vec<String>,
    pub children: Vec<(String, Section)>,
}

impl Section {
    /// The first unique index that can be filled and that holds every live row. Those on plain columns come first.
    pub fn key_index(&self) -> Option<&Index> {
        let is_filled = |&column: &usize| {
            let source = &self.sources[column];
            source.field().is_some()
                || matches!(source, ColumnSource::Link | ColumnSource::Param | ColumnSource::Ordinal)
        };
        let mark = self.soft_delete().map(|column| &self.table.columns[column]);
        let can_be_key = |index: &&Index| {
            let columns = index.used_columns();
            (index.unique && !columns.is_empty() && columns.iter().all(is_filled))
                && (index.predicate.is_none() || mark.is_some_and(|mark| leaves_out_marked(index, mark)))
        };
        self.table
            .indexes
            .iter()
            .filter(can_be_key)
            .min_by_key(|index| (index.predicate.is_some(), index.columns.is_empty()))
    }

    /// The parts of a unique index on expressions that has the same columns as a plain key, and so must be named.
    pub fn shadowed_key(&self) -> Option<Vec<String>> {
        let key = self.key_index().filter(|index| index.parts.is_empty() && self.link.is_none())?;
        let is_shadowed =
            |index: &&Index| index.predicate == key.predicate && index.used_columns() == key.columns;
        let index = self.table.unique_expression_indexes().map(|(_, index)| index).find(is_shadowed)?;
        let name = |part: &IndexPart| match part.columns[..] {
            [column] if part.is_column => self.table.columns[column].name.clone(),
            _ => part.sql.replace("::text", ""),
        };
        Some(index.parts.iter().map(name).collect())
    }

    /// That index's columns, less the link.
    pub fn key(&self) -> Option<Vec<usize>> {
        let is_own = |&column: &usize| self.sources[column] != ColumnSource::Link;
        Some(self.key_index()?.used_columns().into_iter().filter(is_own).collect())
    }

    pub fn soft_delete(&self) -> Option<usize> {
        self.sources.iter().position(|source| *source == ColumnSource::SoftDelete)
    }

    pub fn match_names(&mut self) {
        let columns = &self.table.columns;
        let has_field = |name: &str| self.spare.iter().any(|(field, _)| fold(field) == name);
        // Beside a column for another system's id, the file's `id` is that system's.
        let outside_id = columns
            .iter()
            .position(|column| OUTSIDE_IDS.contains(&fold(&column.name).as_str()))
            .filter(|&column| !has_field(&fold(&columns[column].name)));
        for (place, column) in columns.iter().enumerate() {
            let name = fold(&column.name);
            if self.link.as_ref().is_some_and(|link| link.columns.contains(&place)) {
                self.sources[place] = ColumnSource::Link;
            } else if let Some(at) = self.spare.iter().position(|(field, _)| fold(field) == name) {
                let field = self.spare.remove(at).0;
                match outside_id.filter(|_| name == "id" && column.default.is_some()) {
                    Some(outside_id) => self.sources[outside_id] = ColumnSource::From(field),
                    None => self.sources[place] = ColumnSource::Named(field),
                }
            } else if is_import_id(column) {
                self.sources[place] = ColumnSource::ImportId;
            } else if let Some(now) = stamp(column) {
                self.sources[place] = ColumnSource::Now(now);
            } else if marks_deletion(column) && !self.sources.contains(&ColumnSource::SoftDelete) {
                self.sources[place] = ColumnSource::SoftDelete;
            } else if self.link.is_some() && column.value_type.kind.is_integer() && ORDINALS.contains(&&*name)
            {
                self.sources[place] = ColumnSource::Ordinal;
            }
            if column.generated {
                self.sources[place] = ColumnSource::Generated;
            }
        }
    }

    /// An array's scalars go to the first column that has no other value.
    pub fn place_element(&mut self) {
        let is_free =
            |&c: &usize| self.sources[c] == ColumnSource::None && self.table.columns[c].default.is_none();
        if let Some(column) = (0..self.sources.len()).find(is_free)
            && let Some((element, _)) = self.spare.pop_if(|(field, _)| field == ".")
        {
            self.sources[column] = ColumnSource::From(element);
        }
    }

    /// An id that every row needs and that the file lacks is likely its owner's, such as `user_id`.
    pub fn guess_params(&mut self) {
        for (place, column) in self.table.columns.iter().enumerate() {
            let kind = &column.value_type.kind;
            let is_id = fold(&column.name).ends_with("id") && (kind.is_integer() || *kind == Kind::Uuid);
            let is_unique = self.table.indexes.iter().any(|index| index.unique && index.columns == [place]);
            if self.sources[place] == ColumnSource::None && is_id && column.is_required() && !is_unique {
                self.sources[place] = ColumnSource::Param;
            }
        }
    }
}
