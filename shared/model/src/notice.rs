//! Errors and warnings, as clients see them.

use std::error::Error;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::names::{shown_file, storable};
use crate::{AnyCode, Code};

/// A file decides how many suggestions there could be, and how long, and they are kept in its import's row.
const MOST_REMEDIES: usize = 24;
const MOST_VALUES: usize = 50;
const LONGEST_VALUE: usize = 256;

/// An error or a warning: a stable code, and a message that names the cause and the remedy.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Notice {
    #[schema(value_type = String)]
    pub code: AnyCode<Code>,
    pub message: String,
    /// The options that the message names as remedies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Remedy>,
    #[serde(skip)]
    source: Option<Arc<dyn Error + Send + Sync>>,
}

impl PartialEq for Notice {
    fn eq(&self, other: &Self) -> bool {
        (&self.code, &self.message, &self.options) == (&other.code, &other.message, &other.options)
    }
}

/// An option that could put an error right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Remedy {
    /// As on the query string, such as `encoding`, `map.email` or `param.user_id`.
    pub name: String,
    /// Suggestions, the likeliest first. There may be none, and others may do.
    pub values: Vec<String>,
}

impl Notice {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self::with(AnyCode::Known(code), message.into(), Vec::new())
    }

    pub(crate) fn with(code: AnyCode<Code>, message: String, options: Vec<Remedy>) -> Self {
        Self { code, message: storable(message), options, source: None }
    }

    /// Keeps the error behind it. Logs show that, so it must hold no secret and no value of a stored row.
    pub fn caused_by(self, cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { source: Some(Arc::from(cause.into())), ..self }
    }

    /// Adds an option that the message names, with values to suggest.
    pub fn offer(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let fits = |value: &String| value.len() <= LONGEST_VALUE && !value.contains('\0');
        if self.options.len() < MOST_REMEDIES && self.options.iter().all(|option| option.name != name) {
            let values = values.into_iter().map(|value| value.to_string()).filter(fits).take(MOST_VALUES);
            self.options.push(Remedy { name: name.to_owned(), values: values.collect() });
        }
        self
    }

    /// Says which of a set's files, or targets, it is about.
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: storable(format!("{subject}: {}", self.message)), ..self }
    }

    pub fn in_file(self, name: &str) -> Self {
        self.about(format_args!("In {}", shown_file(name)))
    }

    /// Adds an option whose value only the user can know.
    pub fn ask_for(self, name: &str) -> Self {
        self.offer(name, [""; 0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_cannot_make_a_notice_huge_or_unstorable() {
        let values = ["x".repeat(5000), "a\0".to_owned()].into_iter().chain((0..900).map(|n| n.to_string()));
        let offer = |notice: Notice, n| notice.offer(&format!("map.c{}", n / 2), values.clone());
        let Notice { options, .. } = (0..900).fold(Notice::new(Code::NoKey, "b"), offer);
        assert_eq!((options.len(), options[1].name.as_str()), (MOST_REMEDIES, "map.c1"));
        assert_eq!((options[0].values.len(), options[0].values[0].as_str()), (MOST_VALUES, "0"));
    }
}
