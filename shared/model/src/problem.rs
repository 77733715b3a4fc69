//! Why a request was refused, as RFC 9457 puts it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AnyCode, Code, Notice, Remedy};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub struct Problem {
    /// The code, in words.
    pub title: String,
    pub status: u16,
    /// Stable, for programs.
    #[schema(value_type = String)]
    pub code: AnyCode<Code>,
    /// The cause and the remedy.
    pub detail: String,
    /// The options that the detail names as remedies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Remedy>,
    /// For a target that is refused: the parts of the detail, each with its line.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Vec<Located>)]
    pub mistakes: Box<[Located]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Located {
    /// Null if the target came as JSON, or lacks the key.
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self::with(AnyCode::Known(code), detail.into(), Vec::new())
    }

    fn with(code: AnyCode<Code>, detail: String, options: Vec<Remedy>) -> Self {
        let status = if let AnyCode::Known(code) = code { code.status() } else { 500 };
        Self {
            title: code.as_str().replace('_', " "),
            status,
            code,
            detail,
            options,
            mistakes: Box::default(),
        }
    }
}

impl From<Notice> for Problem {
    fn from(notice: Notice) -> Self {
        Self::with(notice.code, notice.message, notice.options)
    }
}

impl From<Problem> for Notice {
    fn from(problem: Problem) -> Self {
        Self::with(problem.code, problem.detail, problem.options)
    }
}
