//! Drafting a commented target from the catalog and a file's fields.

mod children;
mod sources;
mod text;

use model::catalog::{ForeignKey, Table};
use records::Outline;
use sqlx::PgConnection;

use self::sources::{Lookup, Source};
use crate::catalog::{self, NotFound};

pub async fn draft(
    connection: &mut PgConnection,
    table: &str,
    outline: Option<&Outline>,
) -> sqlx::Result<Result<String, NotFound>> {
    let table = match catalog::table(connection, table).await? {
        Ok(table) => table,
        Err(missing) => return Ok(Err(missing)),
    };
    let mut drafter = Drafter { connection, lookups: Vec::new() };
    let root = match outline {
        Some(outline) => drafter.root(table, outline).await?,
        None => drafter.without_file(table).await?,
    };
    Ok(Ok(text::target(&root, &drafter.lookups)))
}

struct Drafter<'a> {
    connection: &'a mut PgConnection,
    lookups: Vec<Lookup>,
}

/// A file's field, and its records' fields if it is an array.
type Field = (String, Option<Outline>);

/// What is guessed of one table.
struct Section {
    table: Table,
    /// The foreign key to the parent.
    link: Option<ForeignKey>,
    /// One for each column.
    sources: Vec<Source>,
    /// The fields that nothing has taken.
    spare: Vec<Field>,
    group_by: Vec<String>,
    children: Vec<(String, Section)>,
}

impl Section {
    /// The columns of the first unique index that can be filled, less the link.
    fn key(&self) -> Option<Vec<usize>> {
        let is_filled =
            |&c: &usize| !matches!(self.sources[c], Source::None | Source::Generated | Source::ImportId);
        let mut unique = self.table.unique_indexes().map(|(_, index)| index);
        let index = unique.find(|index| index.predicate.is_none() && index.columns.iter().all(is_filled))?;
        Some(index.columns.iter().copied().filter(|&column| self.sources[column] != Source::Link).collect())
    }
}

impl Drafter<'_> {
    async fn root(&mut self, table: Table, outline: &Outline) -> sqlx::Result<Section> {
        let mut root = self.section(table, None, outline.fields.clone()).await?;
        root.guess_params();
        self.nested_children(&mut root).await?;
        if outline.fields.iter().all(|(_, inner)| inner.is_none()) {
            self.flat_child(&mut root).await?;
        }
        Ok(root)
    }

    /// As for a file with a field for each column that Longshore would not fill itself.
    async fn without_file(&mut self, table: Table) -> sqlx::Result<Section> {
        let fields = table.columns.iter().filter(|column| !sources::is_import_id(column));
        let fields = fields.map(|column| (column.name.clone(), None)).collect();
        self.section(table, None, fields).await
    }
}
