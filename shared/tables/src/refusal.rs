//! Trying a write so that a refusal can be laid on its record.

use model::reject::Code;
use postgres::fault::{
    FOREIGN_KEY_VIOLATION, RESTRICT_VIOLATION, UNIQUE_VIOLATION, is_raised, raised_conflict, records_fault,
    shown,
};
use sqlx::postgres::PgDatabaseError;

// Deferred constraints would fail only at COMMIT, too late to blame a record, so each attempt ends by checking them.
pub const BEGIN: &str = "SAVEPOINT attempt; SET CONSTRAINTS ALL DEFERRED";
pub const KEEP: &str = "SET CONSTRAINTS ALL IMMEDIATE; RELEASE attempt";
pub const REWIND: &str = "ROLLBACK TO attempt";
pub const DISCARD: &str = "ROLLBACK TO attempt; RELEASE attempt";

/// The server's refusal, if a record is to blame for it. On the last try, a conflict that a function raises is one.
pub fn of_record(error: &sqlx::Error, is_last_try: bool) -> Option<&PgDatabaseError> {
    records_fault(error).or(raised_conflict(error).filter(|_| is_last_try))
}

/// What the database said of a row, whether it raised that or a loop on the server caught it.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub sqlstate: String,
    pub message: String,
    pub detail: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    pub constraint: Option<String>,
    /// A function said so itself, with RAISE.
    pub is_raised: bool,
    /// The function and its line, if it arose there and not in Longshore's own statement.
    pub origin: Option<String>,
}

impl From<&PgDatabaseError> for Refusal {
    fn from(error: &PgDatabaseError) -> Self {
        // A COPY has one line of context of its own.
        let nested = error.r#where().filter(|context| !context.contains("COPY") || context.contains('\n'));
        Self {
            sqlstate: error.code().to_owned(),
            message: error.message().to_owned(),
            detail: error.detail().map(str::to_owned),
            table: error.table().map(str::to_owned),
            column: error.column().map(str::to_owned),
            constraint: error.constraint().map(str::to_owned),
            is_raised: is_raised(error),
            origin: nested.and_then(|context| context.lines().next()).map(str::to_owned),
        }
    }
}

impl Refusal {
    /// That of the record's reject.
    pub fn code(&self) -> Code {
        match self.sqlstate.as_str() {
            _ if self.is_raised => Code::Trigger,
            "23502" => Code::NotNull,
            FOREIGN_KEY_VIOLATION | RESTRICT_VIOLATION => Code::ForeignKey,
            UNIQUE_VIOLATION => Code::Unique,
            "23514" if self.constraint.is_none() => Code::NoPartition,
            "23514" => Code::Check,
            "23P01" => Code::Exclusion,
            "22001" => Code::TooLong,
            "42501" | "44000" => Code::Policy,
            code if code.starts_with("54") => Code::TooLarge,
            code if code.starts_with("22") => Code::InvalidValue,
            _ => Code::Trigger,
        }
    }

    /// Whether the same place gave both, for the same reason.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.sqlstate, &self.origin) == (&other.sqlstate, &other.origin)
            && (self.origin.is_some() || self.message == other.message)
    }

    /// Its message, fit to show to whoever sent the file.
    pub fn said(&self) -> String {
        shown(&self.sqlstate, &self.message, self.is_raised)
    }

    /// Whether a foreign key refused for the sake of other rows, which refer to the one that was written.
    pub fn is_about_referrers(&self) -> bool {
        self.message.starts_with("update or delete")
    }
}
