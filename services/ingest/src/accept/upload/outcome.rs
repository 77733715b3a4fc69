//! What becomes of an upload: it is kept, or refused.

use std::io;

use ledger::parts::Part;
use model::Code;
use store::KeepError;

use crate::refusal::Refusal;
use crate::state::Ingest;

pub struct Kept {
    /// Of the file alone.
    pub bytes: u64,
    /// Of the file and its attachments, whatever their order and boundary.
    pub sha256: Option<[u8; 32]>,
    /// As a multipart request's `file` gives it.
    pub filename: Option<String>,
    pub(super) parts: Vec<Part>,
}

pub fn over_max_bytes() -> Refusal {
    Refusal::new(Code::UploadTooLarge, "The file is over the ticket's max_bytes. Send a smaller one.")
}

impl Ingest {
    pub(crate) fn too_large(&self) -> Refusal {
        let most = self.limits.upload_bytes;
        Refusal::new(
            Code::UploadTooLarge,
            format!("The file is over {most} bytes. Split it, or raise LONGSHORE_MAX_UPLOAD_BYTES."),
        )
    }

    pub(super) fn not_kept(&self, error: KeepError) -> Refusal {
        match error {
            KeepError::Body(error) => match error.kind() {
                io::ErrorKind::TimedOut => Refusal::new(
                    Code::UploadStalled,
                    "The upload stopped sending, and nothing was imported. Send it again.",
                ),
                io::ErrorKind::FileTooLarge => self.too_large(),
                io::ErrorKind::QuotaExceeded => over_max_bytes(),
                _ => Refusal::new(
                    Code::UploadBroken,
                    "The upload broke off, and nothing was imported. Send it again.",
                ),
            },
            KeepError::TooLarge => self.too_large(),
            KeepError::Store(error) => error.into(),
        }
    }
}
