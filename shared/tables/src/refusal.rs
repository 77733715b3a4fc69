//! Trying a write so that a refusal can be laid on its record.

use model::reject::Code;
use postgres::fault::{FOREIGN_KEY_VIOLATION, RESTRICT_VIOLATION, UNIQUE_VIOLATION, is_raised};
use sqlx::postgres::PgDatabaseError;

// Deferred constraints would fail only at COMMIT, too late to blame a record, so each attempt ends by checking them.
pub const BEGIN: &str = "SAVEPOINT attempt; SET CONSTRAINTS ALL DEFERRED";
pub const KEEP: &str = "SET CONSTRAINTS ALL IMMEDIATE; RELEASE attempt";
pub const REWIND: &str = "ROLLBACK TO attempt";
pub const DISCARD: &str = "ROLLBACK TO attempt; RELEASE attempt";

/// That of the record's reject.
pub fn code(refusal: &PgDatabaseError) -> Code {
    match refusal.code() {
        _ if is_raised(refusal) => Code::Trigger,
        "23502" => Code::NotNull,
        FOREIGN_KEY_VIOLATION | RESTRICT_VIOLATION => Code::ForeignKey,
        UNIQUE_VIOLATION => Code::Unique,
        "23514" if refusal.constraint().is_none() => Code::NoPartition,
        "23514" => Code::Check,
        "23P01" => Code::Exclusion,
        "22001" => Code::TooLong,
        "42501" | "44000" => Code::Policy,
        code if code.starts_with("54") => Code::TooLarge,
        code if code.starts_with("22") => Code::InvalidValue,
        _ => Code::Trigger,
    }
}

/// Whether a foreign key refused for the sake of other rows, which refer to the one that was written.
pub fn is_about_referrers(refusal: &PgDatabaseError) -> bool {
    refusal.message().starts_with("update or delete")
}
