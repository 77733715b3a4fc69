//! What a check has to say. The types see to it that nothing is called wrong without a fix.

use std::time::Duration;

use serde::Serialize;

use super::quote;

pub const AS_ADMIN: &str = "As an administrator of the database";

/// In the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Database,
    Connections,
    Schema,
    Grants,
    Broker,
    Store,
    Inbox,
    Token,
    Processes,
    Imports,
    Targets,
    Tables,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: Check,
    /// The target or the table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub message: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Skipped,
    Warning { code: String, fix: Fix },
    Broken { code: String, fix: Fix },
}

#[derive(Clone, Debug, Serialize)]
pub struct Fix {
    /// Who runs it and where, or what else would do.
    pub how: String,
    pub language: Language,
    /// To be run in this order.
    pub commands: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Sql,
    Shell,
}

impl Fix {
    pub fn sql(how: impl Into<String>, statements: impl IntoIterator<Item = String>) -> Self {
        let commands = statements.into_iter().map(|statement| quote::printable_sql(&statement)).collect();
        Self { how: how.into(), language: Language::Sql, commands }
    }

    pub fn shell(how: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Self {
        Self { how: how.into(), language: Language::Shell, commands: commands.into_iter().collect() }
    }

    /// `value` has words in capitals for what only the operator knows.
    pub fn setting(how: impl Into<String>, name: &str, value: &str) -> Self {
        Self::shell(how, [format!("export {name}={}", quote::word(value))])
    }
}

impl Check {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn finding(self, message: impl Into<String>, verdict: Verdict) -> Finding {
        Finding { check: self, subject: None, message: message.into(), verdict }
    }

    pub fn ok(self, message: impl Into<String>) -> Finding {
        self.finding(message, Verdict::Ok)
    }

    pub fn skipped(self, message: impl Into<String>) -> Finding {
        self.finding(message, Verdict::Skipped)
    }

    pub fn warning(self, code: &str, message: impl Into<String>, fix: Fix) -> Finding {
        self.finding(message, Verdict::Warning { code: code.to_owned(), fix })
    }

    pub fn broken(self, code: &str, message: impl Into<String>, fix: Fix) -> Finding {
        self.finding(message, Verdict::Broken { code: code.to_owned(), fix })
    }

    pub fn broken_if(self, is_broken: bool, code: &str, message: impl Into<String>, fix: Fix) -> Finding {
        if is_broken { self.broken(code, message, fix) } else { self.warning(code, message, fix) }
    }

    /// The findings, or word that there are none.
    pub fn or_ok(self, findings: Vec<Finding>, message: impl Into<String>) -> Vec<Finding> {
        if findings.is_empty() { vec![self.ok(message)] } else { findings }
    }
}

impl Serialize for Check {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name())
    }
}

impl Finding {
    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.verdict, Verdict::Broken { .. })
    }
}

pub fn no_answer(patience: Duration) -> String {
    format!("no answer came within {patience:?}")
}
