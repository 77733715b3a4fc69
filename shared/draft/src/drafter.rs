//! Making a table's section, with a lookup for each foreign key whose rows the file names.

use model::catalog::{Column, ForeignKey, Name, Table};
use model::names::fold;
use postgres::qualified;
use sqlx::PgConnection;
use tables::{bare, catalog};

use crate::conventions::{marks_deletion, stamp};
use crate::section::{ColumnSource, Field, Section};

pub struct Lookup {
    pub name: String,
    pub table: Name,
    pub names: String,
    pub ids: String,
    pub ignore_case: bool,
    /// The column that marks its deleted rows, which no name should lead to.
    pub mark: Option<Column>,
    /// The timestamps that a created row would need.
    pub stamps: Vec<String>,
}

pub struct Drafter<'a> {
    pub connection: &'a mut PgConnection,
    pub lookups: Vec<Lookup>,
}

impl Drafter<'_> {
    pub async fn section(
        &mut self,
        table: Table,
        link: Option<ForeignKey>,
        spare: Vec<Field>,
    ) -> sqlx::Result<Section> {
        let sources = vec![ColumnSource::None; table.columns.len()];
        let mut section = Section { table, link, sources, spare, group_by: Vec::new(), children: Vec::new() };
        section.match_names();
        for key in section.table.foreign_keys.clone() {
            if let [column] = key.columns[..]
                && section.sources[column] == ColumnSource::None
                && let Ok(other) = catalog::table(self.connection, &qualified(&key.references)).await?
                && let Some((at, names)) =
                    field_of_names(&section.table.columns[column], &other, &section.spare)
            {
                let lookup = self.lookup(&other, names, &key.referenced_columns[0]);
                section.sources[column] = ColumnSource::Lookup { from: section.spare.remove(at).0, lookup };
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
        let stamps =
            table.columns.iter().filter(|column| stamp(column).is_some() && column.default.is_none());
        self.lookups.push(Lookup {
            name: name.clone(),
            table: table.name.clone(),
            names: names.name.clone(),
            ids: ids.to_owned(),
            ignore_case: table.indexes.iter().any(|index| is_lower_of(&index.leading, names)),
            mark: table.columns.iter().find(|column| marks_deletion(column)).cloned(),
            stamps: stamps.map(|column| column.name.clone()).collect(),
        });
        name
    }
}

/// The field that names rows of `other` for a referring column, and the column that holds those names.
fn field_of_names<'t>(column: &Column, other: &'t Table, spare: &[Field]) -> Option<(usize, &'t Column)> {
    let name = fold(&column.name);
    let stem = name.strip_suffix("id").unwrap_or(&name);
    let is_unique = |c: &&Column| {
        other.indexes.iter().any(|i| i.unique && (bare(&i.leading) == c.name || is_lower_of(&i.leading, c)))
    };
    // An id may be text, as a cuid is, but nobody names a row by it.
    let texts = || other.columns.iter().filter(|c| c.value_type.kind.is_text() && fold(&c.name) != "id");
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
