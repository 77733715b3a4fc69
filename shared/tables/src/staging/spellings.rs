//! Digests of keys that have lookups in them, by name.
//!
//! A key's own digest changes when a lookup's row is created, as the id then stands for the name. These do not.

use model::batch::Batch;
use model::plan::{Matching, Plan};
use sqlx::PgConnection;
use xxhash_rust::xxh3::xxh3_128;

use super::keys::key_digests;
use crate::lookup::Names;

/// 16 bytes for each record. None if the key has no lookup.
pub async fn spellings(
    connection: &mut PgConnection,
    plan: &Plan,
    batch: &Batch,
) -> sqlx::Result<Option<Vec<u8>>> {
    let is_looked_up = |column: &usize| plan.root().fills[*column].lookup().is_some();
    let (looked_up, columns): (Vec<_>, Vec<_>) = plan.root().staged_key().into_iter().partition(is_looked_up);
    if looked_up.is_empty() {
        return Ok(None);
    }
    let mut names = Vec::new();
    for column in looked_up {
        let cells = &batch.nodes[0].columns[column];
        let none_known = Names::find(connection, plan, (0, column), cells, &[]).await?;
        names.push(none_known.identities(plan, cells));
    }
    let mut without = plan.clone();
    without.nodes[0].matching = Matching::Key { columns, index: None };
    let mut digests = key_digests(connection, &without, batch).await?;
    for (row, digest) in digests.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        for name in names.iter().map(|names| names.get(row).value().unwrap_or_default()) {
            *digest = xxh3_128(&[digest.as_slice(), name].concat()).to_le_bytes();
        }
    }
    Ok(Some(digests))
}
