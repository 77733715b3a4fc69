//! A multipart request: `file` becomes the original, and the other parts go end to end into one bundle beside it.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures::channel::mpsc;
use futures::{SinkExt, StreamExt, TryStreamExt, stream};
use ledger::parts::Part;
use model::Code;
use model::attachments::extension;
use model::names::shown;
use multer::{Field, Multipart};
use sha2::{Digest, Sha256};
use store::KeepError;
use uuid::Uuid;

use super::outcome::Kept;
use crate::body::Pieces;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

const LONGEST_NAME: usize = 1024;
/// The parser holds whatever comes before a part's content, so that must end somewhere.
const MOST_HELD: u64 = 8 << 20;

pub async fn keep(ingest: &Ingest, id: Uuid, content_type: &str, pieces: Pieces, hash: bool) -> Answer<Kept> {
    let boundary = multer::parse_boundary(content_type)
        .map_err(|_| invalid("its Content-Type is not multipart/form-data with a boundary"))?;
    let held = Arc::new(AtomicU64::new(0));
    let form = Multipart::new(metered(pieces, ingest.limits.upload_bytes, held.clone()), boundary);
    let (bundle, mut bundled) = mpsc::channel(1);
    let writing = async move {
        let Some(first) = bundled.next().await else { return Ok(()) };
        let pieces = stream::iter([first]).chain(bundled).map(Ok);
        ingest.store.keep(store::bundle(id), pieces, u64::MAX, false).await.map(drop)
    };
    let reader = Reader { ingest, held, bundle, names: HashSet::new(), parts: Vec::new() };
    let (read, written) = tokio::join!(reader.read(form, id, hash), writing);
    written.map_err(|error| ingest.not_kept(error)).and(read)
}

/// Counts each piece towards the request's limit, and towards `held`, which the reader resets.
fn metered(pieces: Pieces, most: u64, held: Arc<AtomicU64>) -> Pieces {
    let mut total = 0;
    let counted = pieces.map(move |piece| {
        let piece = piece?;
        total += piece.len() as u64;
        if total > most {
            Err(io::ErrorKind::FileTooLarge.into())
        } else if held.fetch_add(piece.len() as u64, Ordering::Relaxed) > MOST_HELD {
            Err(io::ErrorKind::InvalidData.into())
        } else {
            Ok(piece)
        }
    });
    // The parser takes all that is ready before it gives any back.
    let paced = counted.then(async |piece| {
        tokio::task::yield_now().await;
        piece
    });
    // It also calls a form incomplete if its first boundary and its end come in one read.
    let pause = stream::once(tokio::task::yield_now()).filter_map(async |()| None);
    paced.chain(pause).boxed()
}

struct Reader<'a> {
    ingest: &'a Ingest,
    held: Arc<AtomicU64>,
    bundle: mpsc::Sender<Bytes>,
    names: HashSet<String>,
    parts: Vec<Part>,
}

impl Reader<'_> {
    async fn read(mut self, mut form: Multipart<'static>, id: Uuid, hash: bool) -> Answer<Kept> {
        let mut file = None;
        while let Some(field) = form.next_field().await.map_err(|error| self.refuse(error))? {
            self.held.store(0, Ordering::Relaxed);
            let name = self.name_of(&field)?;
            if name == "file" {
                file = Some(self.file(field, id, hash).await?);
            } else {
                self.attachment(name, field).await?;
            }
        }
        let file = file.ok_or_else(|| invalid("it has no part named file"))?;
        Ok(Kept { parts: self.parts, ..file })
    }

    fn name_of(&mut self, field: &Field<'_>) -> Answer<String> {
        let name = field.name().filter(|name| is_name(name));
        let name =
            name.ok_or_else(|| invalid(format!("a part has no UTF-8 name of 1 to {LONGEST_NAME} bytes")))?;
        if !self.names.insert(name.to_owned()) {
            return Err(invalid(format!("two parts are named {}", shown(name))));
        }
        Ok(name.to_owned())
    }

    async fn file(&mut self, field: Field<'static>, id: Uuid, hash: bool) -> Answer<Kept> {
        let filename = field.file_name().filter(|name| is_name(name)).map(str::to_owned);
        let held = self.held.clone();
        let pieces = field.inspect_ok(move |_| held.store(0, Ordering::Relaxed)).map_err(into_io);
        let kept = self.ingest.store.keep(id, pieces, u64::MAX, hash).await;
        let store::Kept { bytes, sha256 } = kept.map_err(|error| self.ingest.not_kept(error))?;
        Ok(Kept { bytes, sha256, filename, parts: Vec::new() })
    }

    async fn attachment(&mut self, name: String, mut field: Field<'static>) -> Answer<()> {
        let (most, most_bytes) = (self.ingest.limits.attachments, self.ingest.limits.attachment_bytes);
        if self.parts.len() == most {
            let message = format!(
                "The request has more than {most} attachments. Split it, or raise LONGSHORE_MAX_ATTACHMENTS."
            );
            return Err(Refusal::new(Code::TooManyAttachments, message));
        }
        // So that there is a bundle even if every attachment is empty.
        self.send(Bytes::new()).await?;
        let (mut hasher, mut bytes) = (Sha256::new(), 0);
        while let Some(piece) = field.chunk().await.map_err(|error| self.refuse(error))? {
            self.held.store(0, Ordering::Relaxed);
            bytes += piece.len() as u64;
            if bytes > most_bytes {
                let message = format!(
                    "Attachment {} is over {most_bytes} bytes. Shrink it, or raise LONGSHORE_MAX_ATTACHMENT_BYTES.",
                    shown(&name)
                );
                return Err(Refusal::new(Code::AttachmentTooLarge, message));
            }
            hasher.update(&piece);
            self.send(piece).await?;
        }
        self.parts.push(Part {
            extension: field.file_name().and_then(extension).or_else(|| extension(&name)).unwrap_or_default(),
            name,
            start: self.parts.last().map_or(0, |last| last.start + last.bytes),
            bytes: bytes as i64,
            sha256: hasher.finalize().to_vec(),
        });
        Ok(())
    }

    /// Fails only if the bundle's writer has, whose error is then the one reported.
    async fn send(&mut self, piece: Bytes) -> Answer<()> {
        let sent = self.bundle.send(piece).await;
        sent.map_err(|error| self.ingest.not_kept(KeepError::Body(io::Error::other(error))))
    }

    fn refuse(&self, error: multer::Error) -> Refusal {
        match into_io(error) {
            error if error.kind() == io::ErrorKind::InvalidData => {
                invalid("its boundaries or a part's headers are missing, broken or cut short")
            }
            error => self.ingest.not_kept(KeepError::Body(error)),
        }
    }
}

fn is_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && !name.contains('\0')
}

/// The body's own error, where there was one.
fn into_io(error: multer::Error) -> io::Error {
    match error {
        multer::Error::StreamReadFailed(cause) => match cause.downcast::<multer::Error>() {
            Ok(inner) => into_io(*inner),
            Err(cause) => cause.downcast().map_or_else(io::Error::other, |error| *error),
        },
        other => io::Error::new(io::ErrorKind::InvalidData, other),
    }
}

fn invalid(fault: impl std::fmt::Display) -> Refusal {
    let message = format!(
        "The multipart request cannot be used: {fault}. Send one part named file, and each attachment as a part \
         with a name of its own."
    );
    Refusal::new(Code::InvalidMultipart, message)
}
