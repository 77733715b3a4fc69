//! A file is appended once, however it is asked for again: by a retry, a second start of its dry run, its held
//! upload, or a repair of any of those.

use ledger::admission::NewImport;
use ledger::{Entry, imports, runs};
use model::{Code, ImportId, Notice};
use sqlx::PgConnection;

use crate::refusal::Answer;

pub async fn ensure_harmless(connection: &mut PgConnection, new: &NewImport) -> Answer<()> {
    let is_again = new.retry_of.is_some() || new.is_of_held_upload || new.repair_of.is_some();
    if !is_again {
        return Ok(());
    }
    let family = imports::family(connection, new.task.original(), new.repair_of).await?;
    obstacle(connection, &new.target, &family, new.repair_of)
        .await?
        .map_or(Ok(()), |notice| Err(notice.into()))
}

/// Why a family's records cannot go into the target again now, if they cannot. A repair has none of the records that were
/// written by the import that it repairs, or by any which that one repaired.
pub async fn obstacle(
    connection: &mut PgConnection,
    target: &str,
    family: &[Entry],
    repair_of: Option<ImportId>,
) -> sqlx::Result<Option<Notice>> {
    let before = |id: &ImportId| family.iter().find(|entry| entry.id == *id)?.repair_of;
    let repaired: Vec<_> = std::iter::successors(repair_of, before).collect();
    let is_rival =
        |entry: &&Entry| entry.kind().is_kept() && entry.target == target && !repaired.contains(&entry.id);
    for entry @ Entry { id, status, .. } in family.iter().filter(is_rival) {
        if !status.has_ended() {
            let message = format!("Import {id} of this file has not ended. Wait for it, or cancel it first.");
            return Ok(Some(Notice::new(Code::StillRunning, message)));
        }
        if runs::has_appended(connection, entry).await? {
            let message = format!(
                "Import {id} appended rows of this file, and with no key a retry would add them again. \
                 Import only the records that are missing."
            );
            return Ok(Some(Notice::new(Code::AppendNotRepeatable, message)));
        }
    }
    Ok(None)
}
