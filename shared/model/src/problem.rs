//! Why a request was refused, as RFC 9457 puts it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Notice, Remedy};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// The code, in words.
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    pub code: String,
    /// The cause and the remedy.
    pub detail: String,
    /// The options that the detail names as remedies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Remedy>,
}

impl Problem {
    pub fn new(status: u16, code: &str, detail: impl Into<String>) -> Self {
        let title = code.replace('_', " ");
        Self { title, status, code: code.to_owned(), detail: detail.into(), options: Vec::new() }
    }

    pub fn from_notice(status: u16, notice: Notice) -> Self {
        Self { options: notice.options, ..Self::new(status, &notice.code, notice.message) }
    }
}
