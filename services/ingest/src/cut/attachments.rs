//! Copying an import's parts to its target's store. Staging begins only once they are all there.

use futures::{StreamExt, TryStreamExt, stream};
use ledger::{Entry, imports, objects};
use lifecycle::failpoint;
use model::{Code, Notice, Status};
use store::{CopyError, Store};
use uuid::Uuid;

use super::error::CutError;
use crate::state::Ingest;

const AT_ONCE: usize = 8;

/// Gives a warning if the target has no use for the parts.
pub async fn upload(ingest: &Ingest, entry: &Entry, original: Uuid) -> Result<Option<Notice>, CutError> {
    let Status::Queued = entry.status else { return Ok(None) };
    let claiming = ingest.ledger.transact(async |db| {
        if !ledger::parts::any(db, original).await? {
            return Ok::<_, sqlx::Error>(None);
        }
        let (plan, _) = imports::plan(db, entry.id).await?;
        Ok(Some((objects::claim(db, entry, &plan).await?, plan)))
    });
    let Some((claimed, plan)) = claiming.await? else { return Ok(None) };
    let Some(attachments) = plan.attachments.filter(|attachments| !attachments.columns.is_empty()) else {
        let message = "The request has parts other than file, which were ignored: the target has no column with \
                       attachment = true. Options and params go in the query string.";
        return Ok(Some(Notice::new(Code::AttachmentsIgnored, message)));
    };
    if !entry.kind().is_kept() {
        return Ok(None);
    }

    let destination = &Store::open(&attachments.store).map_err(CutError::Attachments)?;
    let copies = stream::iter(claimed).map(|object| async move {
        let range = object.start as u64..(object.start + object.bytes) as u64;
        let copied = ingest.store.copy_part(original, range, destination, &object.key).await;
        copied.map(|()| failpoint("ingest.after_attachment")).map_err(|error| match error {
            CopyError::From(error) => CutError::Store(error),
            CopyError::To(error) => CutError::Attachments(error),
        })
    });
    copies.buffer_unordered(AT_ONCE).try_collect().await.map(|()| None)
}
