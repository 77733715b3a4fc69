//! What is wrong with a target, with the SQL that mends it kept apart from the words.

use std::fmt;

use model::{Code, Notice};

/// The keys that lead to a place in a target.
pub type Path = Vec<String>;

/// It keeps the target from being used.
#[derive(Debug)]
pub struct Mistake {
    pub path: Path,
    pub advice: Advice,
    /// A param's value is at fault, not the target.
    pub is_params: bool,
}

impl Mistake {
    pub fn new(path: &[String], advice: impl Into<Advice>) -> Self {
        Self { path: path.to_vec(), advice: advice.into(), is_params: false }
    }
}

/// The target can be used all the same.
#[derive(Debug)]
pub struct Warning {
    pub code: Code,
    pub advice: Advice,
}

impl From<Warning> for Notice {
    fn from(warning: Warning) -> Self {
        Self::new(warning.code, warning.advice.to_string())
    }
}

#[derive(Debug)]
pub struct Advice {
    pub message: String,
    /// To be run in this order. Empty if the target itself must change.
    pub statements: Vec<String>,
}

impl Advice {
    pub(super) fn run(message: String, statements: impl IntoIterator<Item = String>) -> Self {
        Self { message, statements: statements.into_iter().collect() }
    }
}

impl<T: Into<String>> From<T> for Advice {
    fn from(message: T) -> Self {
        Self::run(message.into(), [])
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.statements[..] {
            [] => f.write_str(&self.message),
            statements => write!(f, "{} Run: {}", self.message, statements.join(" ")),
        }
    }
}
