//! One table's part of a draft: where each column's value is guessed to come from.

use model::catalog::{Column, ForeignKey, Kind, Table};
use model::names::fold;
use records::Outline;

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
}

impl ColumnSource {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Named(field) | Self::From(field) | Self::Lookup { from: field, .. } => Some(field),
            _ => None,
        }
    }
}

pub fn is_import_id(column: &Column) -> bool {
    fold(&column.name) == "importid" && column.value_type.kind == Kind::Uuid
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
    /// The columns of the first unique index that can be filled, less the link.
    pub fn key(&self) -> Option<Vec<usize>> {
        let is_filled = |&c: &usize| {
            !matches!(self.sources[c], ColumnSource::None | ColumnSource::Generated | ColumnSource::ImportId)
        };
        let mut unique = self.table.unique_indexes().map(|(_, index)| index);
        let index = unique.find(|index| index.predicate.is_none() && index.columns.iter().all(is_filled))?;
        let is_own = |&column: &usize| self.sources[column] != ColumnSource::Link;
        Some(index.columns.iter().copied().filter(is_own).collect())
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
            let is_required = column.not_null && column.default.is_none();
            if self.sources[place] == ColumnSource::None && is_id && is_required && !is_unique {
                self.sources[place] = ColumnSource::Param;
            }
        }
    }
}
