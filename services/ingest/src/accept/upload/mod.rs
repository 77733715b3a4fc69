//! Streaming a request's file, and any attachments, into the store of originals.

mod form;
mod outcome;

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use ledger::parts::{self, Part};
use ledger::uploads;
use lifecycle::{causes, failpoint};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use self::outcome::Kept;
use super::hold::{Hold, renewing};
use crate::body::{self, Pieces};
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;

/// Bytes that have not been read yet.
pub struct Upload {
    pieces: Pieces,
    /// The content type of a multipart request.
    form: Option<String>,
}

impl Upload {
    pub fn file(pieces: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Self {
        Self { pieces: pieces.boxed(), form: None }
    }
}

impl Ingest {
    /// A request's body, unless it is said to be too large.
    pub(crate) fn upload(&self, caller: &Caller, headers: &HeaderMap, body: Body) -> Answer<Upload> {
        let length =
            headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
        if length.is_some_and(|length| length > self.limits.upload_bytes) {
            return Err(self.too_large());
        }
        let most = caller.ticket.as_ref().and_then(|ticket| ticket.terms.max_bytes).unwrap_or(u64::MAX);
        if length.is_some_and(|length| length > most) {
            return Err(outcome::over_max_bytes());
        }
        let mut total = 0;
        let pieces = body::bytes(body).map(move |piece| {
            total += piece.as_ref().map_or(0, |piece| piece.len() as u64);
            if total > most { Err(io::ErrorKind::QuotaExceeded.into()) } else { piece }
        });
        let form = (headers.get(header::CONTENT_TYPE))
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            .filter(|value| value.to_ascii_lowercase().starts_with("multipart/"));
        Ok(Upload { pieces: pieces.boxed(), form })
    }

    /// Streams an upload, already noted in the ledger, into the store. On an error none of it stays there.
    pub(crate) async fn keep(&self, id: Uuid, upload: Upload, hash: bool) -> Answer<Kept> {
        let store = self.store.clone();
        let stored = Hold::new(async move {
            if let Err(error) = store.delete(id).await {
                tracing::warn!(%id, error = causes(&error), "could not remove an unfinished upload; a purge will");
            }
        });
        let extend = || self.ledger.transact(async move |db| uploads::extend(db, id).await);
        let kept = renewing(self.write_upload(id, upload, hash), Duration::from_secs(60), extend).await;
        failpoint("ingest.after_keep");
        stored.end(kept).await
    }

    async fn write_upload(&self, id: Uuid, upload: Upload, hash: bool) -> Answer<Kept> {
        let Some(content_type) = upload.form else {
            let kept = self.store.keep(id, upload.pieces, self.limits.upload_bytes, hash).await;
            let store::Kept { bytes, sha256 } = kept.map_err(|error| self.not_kept(error))?;
            return Ok(Kept { bytes, sha256, filename: None, parts: Vec::new() });
        };
        let mut kept = form::keep(self, id, &content_type, upload.pieces, hash).await?;
        if !kept.parts.is_empty() {
            kept.parts.sort_by(|one, other| one.name.cmp(&other.name));
            kept.sha256 = kept.sha256.map(|file| with_parts(file, &kept.parts));
            self.ledger.transact(async |db| parts::add(db, id, &kept.parts).await).await?;
        }
        Ok(kept)
    }
}

fn with_parts(file: [u8; 32], parts: &[Part]) -> [u8; 32] {
    let mut hasher = Sha256::new_with_prefix(file);
    for part in parts {
        hasher.update(Sha256::digest(&part.name));
        hasher.update(&part.sha256);
    }
    hasher.finalize().into()
}
