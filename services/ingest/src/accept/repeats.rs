//! A file is appended once, however it is asked for again: by a retry, a second start of its dry run, its held
//! upload, or a second repair.

use ledger::admission::NewImport;
use ledger::{Entry, imports, runs};
use model::{Code, Notice};
use sqlx::PgConnection;

use crate::refusal::Answer;

pub async fn ensure_harmless(connection: &mut PgConnection, new: &NewImport) -> Answer<()> {
    let mut earlier = Vec::new();
    if let Some(original) = new.task.original().filter(|_| new.retry_of.is_some() || new.is_of_held_upload) {
        earlier = imports::of_original(connection, original).await?;
    }
    if let Some(repaired) = new.repair_of {
        earlier.extend(
            imports::follow_ups(connection, repaired)
                .await?
                .into_iter()
                .filter(|entry| entry.repair_of.is_some()),
        );
    }
    obstacle(connection, &new.target, &earlier).await?.map_or(Ok(()), |notice| Err(notice.into()))
}

/// Why the records of these imports cannot go into the target again now, if they cannot.
pub async fn obstacle(
    connection: &mut PgConnection,
    target: &str,
    earlier: &[Entry],
) -> sqlx::Result<Option<Notice>> {
    for entry @ Entry { id, status, .. } in
        earlier.iter().filter(|entry| entry.kind().is_kept() && entry.target == target)
    {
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
