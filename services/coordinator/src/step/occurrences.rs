//! Numbering the records that share the rest of their key. Rejects that have come back count among their original's.

use std::mem::{Discriminant, discriminant};

use ledger::{Entry, imports, occurrences};
use model::catalog::{Kind, Name};
use model::plan::Plan;
use model::{Code, ImportId, Notice};
use sqlx::PgConnection;

use crate::error::Error;

/// Does nothing the second time.
pub async fn number(connection: &mut PgConnection, entry: &Entry) -> Result<(), Error> {
    let original = match occurrences::originals(connection, entry.id).await?[..] {
        [] => None,
        [original] => Some(original),
        [one, other, ..] => {
            let message = format!(
                "Some of these rejects are from import {one} and some from {other}, and the target's occurrence \
                 counts the records of one file. Import the rejects of each file apart."
            );
            return Err(Notice::new(Code::MixedRejects, message).into());
        }
    };
    occurrences::lock_family(connection, original.unwrap_or(entry.id)).await?;
    if occurrences::is_numbered(connection, entry).await? {
        return Ok(());
    }
    match original {
        Some(original) => number_rejects(connection, entry, original).await,
        None => Ok(occurrences::number_original(connection, entry.id).await?),
    }
}

async fn number_rejects(connection: &mut PgConnection, entry: &Entry, id: ImportId) -> Result<(), Error> {
    let lost = |why: &str| {
        let message = format!(
            "The target's occurrence counts these rejects among the records of import {id}, {why}. \
             Fix the original, and import the whole file."
        );
        Error::from(Notice::new(Code::RejectsLackOrigin, message))
    };
    // The file names it, so another tenant's import must look like none.
    let is_alike = |original: &Entry| (&original.target, &original.params) == (&entry.target, &entry.params);
    let original = imports::get(connection, id).await?.filter(is_alike);
    let original =
        original.ok_or_else(|| lost("which has been purged, or had another target or other params"))?;
    let unnumbered = || lost("whose numbers were never given, or have been purged");
    if !occurrences::is_numbered(connection, &original).await? {
        return Err(unnumbered());
    }
    let (then, now) = (imports::plan(connection, id).await?.0, imports::plan(connection, entry.id).await?.0);
    if key_shape(&then) != key_shape(&now) {
        return Err(lost("whose key had other columns or types"));
    }
    if let Some(index) = occurrences::number_rejects(connection, entry, id).await? {
        let message = format!(
            "Record {index} of the original is among these rejects twice, with one key, and the target's occurrence \
             has one number for it. Keep one. To add a record, put it in the original and import the whole file."
        );
        return Err(Notice::new(Code::MixedRejects, message).into());
    }
    // A purge may have begun meanwhile.
    if occurrences::is_numbered(connection, &original).await? { Ok(()) } else { Err(unnumbered()) }
}

/// What two plans must share for equal keys to have equal digests. A length or a precision does not matter.
fn key_shape(plan: &Plan) -> (&Name, Vec<(&String, Discriminant<Kind>)>) {
    let root = plan.root();
    let columns = root.staged_key().into_iter().map(|column| &root.table.columns[column]);
    let shapes = columns.map(|column| (&column.name, discriminant(&column.value_type.kind)));
    (&root.table.name, shapes.collect())
}
