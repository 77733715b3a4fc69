//! Drafts a commented target from the catalog and a file's fields.

mod children;
mod conventions;
mod drafter;
mod hints;
mod section;
mod set;
mod text;

use records::Outline;
use sqlx::PgConnection;
use tables::catalog::{self, NotFound};

use crate::conventions::{is_import_id, marks_deletion, stamp};
use crate::drafter::Drafter;

pub use crate::set::SetDraft;

/// With no `name`, it is named after the table.
pub async fn target(
    connection: &mut PgConnection,
    (table, name): (&str, Option<&str>),
    outline: Option<&Outline>,
) -> sqlx::Result<Result<String, NotFound>> {
    let table = match catalog::table(connection, table).await? {
        Ok(table) => table,
        Err(missing) => return Ok(Err(missing)),
    };
    let mut drafter = Drafter { connection, lookups: Vec::new() };
    let Some(Outline { fields, .. }) = outline else {
        // As for a file with a field for each column that Longshore would not fill itself.
        let fields =
            table.columns.iter().filter(|c| !(is_import_id(c) || stamp(c).is_some() || marks_deletion(c)));
        let fields = fields.map(|column| (column.name.clone(), None)).collect();
        let root = drafter.section(table, None, fields).await?;
        return Ok(Ok(text::target(name, &root, &drafter.lookups)));
    };
    let mut root = drafter.section(table, None, fields.clone()).await?;
    root.guess_params();
    drafter.nested_children(&mut root).await?;
    if fields.iter().all(|(_, inner)| inner.is_none()) {
        drafter.flat_child(&mut root).await?;
    }
    Ok(Ok(text::target(name, &root, &drafter.lookups)))
}
