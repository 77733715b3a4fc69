//! What a check has to say. The types see to it that nothing is called wrong without a fix.

use std::time::Duration;

use serde::Serialize;
use strum::{Display, IntoStaticStr};

use super::quote;

pub const AS_ADMIN: &str = "As an administrator of the database";

/// In the order of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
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
    Webhooks,
    Targets,
    Tables,
}

/// What is wrong, for programs. A released spelling never changes.
#[derive(Clone, Copy, Debug, IntoStaticStr, Serialize)]
#[strum(serialize_all = "snake_case")]
#[serde(into = "&str")]
pub enum Code {
    Unchecked,
    NotSet,
    InvalidUrl,
    Unreachable,
    UnsupportedVersion,
    LoginRefused,
    IgnoredParameter,
    NoDatabase,
    NoConnect,
    NoLogin,
    TooManyConnections,
    Refused,
    Replica,
    ReadOnly,
    NotDurable,
    SearchPath,
    StagingReplicated,
    ReplicasUnseen,
    ConnectionBudget,
    SchemaMissing,
    SchemaNewer,
    SchemaOlder,
    MissingGrant,
    NoDefaultGrant,
    InvalidPrefix,
    NoVirtualHost,
    MissingPermission,
    BrokerLimit,
    DeclaredOtherwise,
    Alarm,
    NotOneCluster,
    QueueDown,
    NotReplicated,
    DeliveryLimit,
    RefusedFull,
    NoDirectory,
    NotADirectory,
    LinkedFolder,
    DirectoryUnusable,
    MissingIsDenied,
    AbortIsDenied,
    BucketUnusable,
    WeakToken,
    MissingRole,
    BrokerDown,
    StuckImport,
    WebhookFailing,
    UnreadableTarget,
    #[strum(transparent)]
    Target(model::Code),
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
    Warning { code: Code, fix: Fix },
    Broken { code: Code, fix: Fix },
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

    pub fn shell(how: impl Into<String>, commands: impl IntoIterator<Item: Into<String>>) -> Self {
        let commands = commands.into_iter().map(Into::into).collect();
        Self { how: how.into(), language: Language::Shell, commands }
    }

    /// `value` has words in capitals for what only the operator knows.
    pub fn setting(how: impl Into<String>, name: &str, value: &str) -> Self {
        Self::shell(how, [format!("export {name}={}", quote::word(value))])
    }
}

impl Check {
    fn finding(self, message: impl Into<String>, verdict: Verdict) -> Finding {
        Finding { check: self, subject: None, message: message.into(), verdict }
    }

    pub fn ok(self, message: impl Into<String>) -> Finding {
        self.finding(message, Verdict::Ok)
    }

    pub fn skipped(self, message: impl Into<String>) -> Finding {
        self.finding(message, Verdict::Skipped)
    }

    pub fn warning(self, code: Code, message: impl Into<String>, fix: Fix) -> Finding {
        self.finding(message, Verdict::Warning { code, fix })
    }

    pub fn broken(self, code: Code, message: impl Into<String>, fix: Fix) -> Finding {
        self.finding(message, Verdict::Broken { code, fix })
    }

    pub fn broken_if(self, is_broken: bool, code: Code, message: impl Into<String>, fix: Fix) -> Finding {
        if is_broken { self.broken(code, message, fix) } else { self.warning(code, message, fix) }
    }

    /// The findings, or word that there are none.
    pub fn or_ok(self, findings: Vec<Finding>, message: impl Into<String>) -> Vec<Finding> {
        if findings.is_empty() { vec![self.ok(message)] } else { findings }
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
