//! Guessing where each column's value comes from.

use model::catalog::{Column, ForeignKey, Kind, Name, Table};
use model::names::fold;

use super::{Drafter, Field, Section};
use crate::catalog;
use crate::sql::{bare, qualified};

const ORDINALS: [&str; 6] = ["position", "ordinal", "sortorder", "seq", "lineno", "linenumber"];
const OUTSIDE_IDS: [&str; 4] = ["externalid", "sourceid", "remoteid", "legacyid"];

#[derive(Clone, PartialEq)]
pub enum Source {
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

impl Source {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Named(field) | Self::From(field) | Self::Lookup { from: field, .. } => Some(field),
            _ => None,
        }
    }
}

pub struct Lookup {
    pub name: String,
    pub table: Name,
    pub names: String,
    pub ids: String,
    pub ignore_case: bool,
}

pub fn is_import_id(column: &Column) -> bool {
    fold(&column.name) == "importid" && column.value_type.kind == Kind::Uuid
}

impl Drafter<'_> {
    pub(super) async fn section(
        &mut self,
        table: Table,
        link: Option<ForeignKey>,
        spare: Vec<Field>,
    ) -> sqlx::Result<Section> {
        let sources = vec![Source::None; table.columns.len()];
        let mut section = Section { table, link, sources, spare, group_by: Vec::new(), children: Vec::new() };
        section.match_names();
        for key in section.table.foreign_keys.clone() {
            if let [column] = key.columns[..]
                && section.sources[column] == Source::None
                && let Ok(other) = catalog::table(self.connection, &qualified(&key.references)).await?
                && let Some((at, names)) =
                    field_of_names(&section.table.columns[column], &other, &section.spare)
            {
                let lookup = self.lookup(&other, names, &key.referenced_columns[0]);
                section.sources[column] = Source::Lookup { from: section.spare.remove(at).0, lookup };
            }
        }
        section.place_element();
        Ok(section)
    }

    /// The name of the lookup, which is added if it is new.
    fn lookup(&mut self, table: &Table, names: &Column, ids: &str) -> String {
        let is_same = |l: &&Lookup| l.table == table.name && l.names == names.name && l.ids == ids;
        if let Some(known) = self.lookups.iter().find(is_same) {
            return known.name.clone();
        }
        let mut name = table.name.name.clone();
        while self.lookups.iter().any(|lookup| lookup.name == name) {
            name = format!("{name}_by_{}", names.name);
        }
        self.lookups.push(Lookup {
            name: name.clone(),
            table: table.name.clone(),
            names: names.name.clone(),
            ids: ids.to_owned(),
            ignore_case: table.indexes.iter().any(|index| is_lower_of(&index.leading, names)),
        });
        name
    }
}

impl Section {
    fn match_names(&mut self) {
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
                self.sources[place] = Source::Link;
            } else if let Some(at) = self.spare.iter().position(|(field, _)| fold(field) == name) {
                let field = self.spare.remove(at).0;
                match outside_id.filter(|_| name == "id" && column.default.is_some()) {
                    Some(outside_id) => self.sources[outside_id] = Source::From(field),
                    None => self.sources[place] = Source::Named(field),
                }
            } else if is_import_id(column) {
                self.sources[place] = Source::ImportId;
            } else if self.link.is_some() && column.value_type.kind.is_integer() && ORDINALS.contains(&&*name)
            {
                self.sources[place] = Source::Ordinal;
            }
            if column.generated {
                self.sources[place] = Source::Generated;
            }
        }
    }

    /// An array's scalars go to the first column that has no other value.
    fn place_element(&mut self) {
        let is_free = |&c: &usize| self.sources[c] == Source::None && self.table.columns[c].default.is_none();
        if let Some(column) = (0..self.sources.len()).find(is_free)
            && let Some((element, _)) = self.spare.pop_if(|(field, _)| field == ".")
        {
            self.sources[column] = Source::From(element);
        }
    }

    /// An id that every row needs and that the file lacks is likely its owner's, such as `user_id`.
    pub(super) fn guess_params(&mut self) {
        for (place, column) in self.table.columns.iter().enumerate() {
            let kind = &column.value_type.kind;
            let is_id = fold(&column.name).ends_with("id") && (kind.is_integer() || *kind == Kind::Uuid);
            let is_unique = self.table.indexes.iter().any(|index| index.unique && index.columns == [place]);
            let is_required = column.not_null && column.default.is_none();
            if self.sources[place] == Source::None && is_id && is_required && !is_unique {
                self.sources[place] = Source::Param;
            }
        }
    }
}

/// The field that names rows of `other` for a referring column, and the column that holds those names.
fn field_of_names<'t>(column: &Column, other: &'t Table, spare: &[Field]) -> Option<(usize, &'t Column)> {
    let name = fold(&column.name);
    let stem = name.strip_suffix("id").unwrap_or(&name);
    let is_unique = |c: &&Column| {
        other.indexes.iter().any(|i| i.unique && (bare(&i.leading) == c.name || is_lower_of(&i.leading, c)))
    };
    let texts = || other.columns.iter().filter(|c| c.value_type.kind.is_text());
    let scalars = spare.iter().enumerate().filter(|(_, (_, inner))| inner.is_none());
    let guesses = scalars.filter_map(|(at, (field, _))| {
        let field = fold(field);
        let (rank, names) = match field.strip_prefix(stem) {
            Some(rest) if !rest.is_empty() => (0, texts().find(|c| fold(&c.name) == rest)?),
            None if field != "." => {
                (1, texts().find(|c| fold(&c.name) == field && (is_unique(c) || field == "name"))?)
            }
            _ => (0, texts().find(is_unique).or_else(|| texts().next())?),
        };
        Some(((rank, !is_unique(&names)), (at, names)))
    });
    guesses.min_by_key(|(rank, _)| *rank).map(|(_, guess)| guess)
}

fn is_lower_of(expression: &str, column: &Column) -> bool {
    expression.strip_prefix("lower(").is_some_and(|inner| bare(inner) == column.name)
}
