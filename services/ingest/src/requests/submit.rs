//! Importing what a request holds or names: its records, or a file in the client's inbox.

use std::time::Duration;

use bytes::Bytes;
use ledger::Entry;
use lifecycle::{causes, failpoint};
use model::Code;
use model::names::shown;
use store::inbox::{InboxError, InboxFile};

use super::body::{Checked, Content};
use crate::accept::upload::Upload;
use crate::accept::{first_under, key_reused, scoped};
use crate::ask::Ask;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

const OPENING_PATIENCE: Duration = Duration::from_secs(10);

pub async fn submit(
    ingest: &Ingest,
    caller: &Caller,
    checked: Checked,
    most_source_bytes: u64,
) -> Answer<Entry> {
    let Checked { key, ask, content } = checked;
    let entry = match content {
        Content::Records(text) => {
            let upload = Upload::file(futures::stream::iter([Ok(Bytes::from(text))]));
            ingest.submit(caller, ask, Some(key), upload).await?.entry
        }
        Content::InboxPath(path) => from_inbox(ingest, caller, &ask, &key, &path, most_source_bytes).await?,
    };
    failpoint("request.after_submit");
    Ok(entry)
}

async fn from_inbox(
    ingest: &Ingest,
    caller: &Caller,
    ask: &Ask,
    key: &str,
    path: &str,
    most_bytes: u64,
) -> Answer<Entry> {
    caller.permit(ask)?;
    if let Some(first) = repeated(ingest, caller, ask, key).await? {
        return Ok(first);
    }
    let submitted = async {
        let source = open(ingest, caller, path).await?;
        if source.size > ingest.limits.upload_bytes {
            return Err(ingest.too_large());
        }
        if source.size > most_bytes {
            return Err(Refusal::new(
                Code::LargeSource,
                "The source is too large to copy while others wait.",
            ));
        }
        ingest.submit(caller, ask.clone(), Some(key.to_owned()), Upload::file(source.bytes)).await
    };
    match submitted.await {
        Ok(submitted) => Ok(submitted.entry),
        // Another ingest may have taken a copy meanwhile, and the file have gone or changed since.
        Err(refusal) => repeated(ingest, caller, ask, key).await?.ok_or(refusal),
    }
}

/// A repeat is known by what it asks for, whatever has become of the file.
async fn repeated(ingest: &Ingest, caller: &Caller, ask: &Ask, key: &str) -> Answer<Option<Entry>> {
    let key = scoped(caller, Some(key.to_owned()));
    let first = ingest.ledger.transact(async |db| first_under(db, key.as_deref()).await).await?;
    let Some(entry) = first.map(|first| first.entry) else { return Ok(None) };
    let mut ask = ask.clone();
    caller.pin(&mut ask.params, |name| entry.params.contains_key(name));
    if ask == Ask::same_as(&entry) { Ok(Some(entry)) } else { Err(key_reused()) }
}

async fn open(ingest: &Ingest, caller: &Caller, path: &str) -> Answer<InboxFile> {
    let inbox = ingest.inbox.as_ref().ok_or_else(|| {
        Refusal::new(Code::NoInbox, "There is no inbox. Send records, or have LONGSHORE_INBOX_URL set.")
    })?;
    let opened = tokio::time::timeout(OPENING_PATIENCE, inbox.read(&caller.client, path)).await;
    let path = shown(path);
    opened.unwrap_or_else(|elapsed| Err(InboxError::Directory(elapsed.into()))).map_err(|error| match error {
        InboxError::Outside => Refusal::new(
            Code::InvalidSource,
            format!(
                "Source {path} is not a plain path in the client's folder. Write up to 512 bytes, as in \
                 2026/people.csv, with no \"..\", backslash, percent-encoding or symbolic link."
            ),
        ),
        InboxError::NotFound => Refusal::new(
            Code::SourceNotFound,
            format!("The client's folder has no file {path}. Put it there, then send the request."),
        ),
        InboxError::Forbidden => Refusal::new(
            Code::SourceUnreadable,
            format!(
                "Longshore may not read {path}, or it is missing from a bucket that denies s3:ListBucket. \
                 See that it is there and may be read, then send the request again."
            ),
        ),
        InboxError::Directory(_) | InboxError::Bucket(_) => {
            tracing::warn!(error = causes(&error), "a request waits for LONGSHORE_INBOX_URL");
            Refusal::new(Code::InboxUnavailable, "The inbox cannot be read.")
        }
    })
}
