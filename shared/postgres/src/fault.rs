//! The one place where errors are classified.

use model::options::suggested;
use model::{Code, Notice};
use sqlx::error::DatabaseError;
use sqlx::postgres::{PgDatabaseError, PgSeverity};
use telemetry::metrics::Retry;

/// A serialization failure, a deadlock and a lock timeout.
const CONFLICTS: [&str; 3] = [SERIALIZATION_FAILURE, "40P01", "55P03"];
const SERIALIZATION_FAILURE: &str = "40001";
const TOO_MANY_CONNECTIONS: &str = "53300";

pub const READ_ONLY: &str = "25006";
pub const RESTRICT_VIOLATION: &str = "23001";
pub const FOREIGN_KEY_VIOLATION: &str = "23503";
pub const UNIQUE_VIOLATION: &str = "23505";

/// What to do about an error that no single record is to blame for.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// The database cannot be reached, or takes no writes: back off for as long as it takes.
    Outage,
    /// Another transaction was in the way: try again, as often as it takes.
    Conflict,
    /// A function says that there was a conflict. That may pass, or be its answer to some record every time.
    RaisedConflict(Notice),
    /// Worth a few more tries. The notice is the import's error once they are spent.
    Attempt(Notice),
    /// Trying again would change nothing.
    Import(Notice),
}

impl Fault {
    /// What trying again counts as, unless that would change nothing.
    pub fn retry(&self) -> Option<Retry> {
        match self {
            Self::Outage => Some(Retry::Outage),
            Self::Conflict | Self::RaisedConflict(_) => Some(Retry::Conflict),
            Self::Attempt(_) => Some(Retry::Error),
            Self::Import(_) => None,
        }
    }

    pub fn of(error: &sqlx::Error) -> Self {
        use sqlx::Error::{
            ColumnDecode, Decode, Io, PoolClosed, PoolTimedOut, Protocol, RowNotFound, Tls, WorkerCrashed,
        };
        let caused = |notice: Notice| notice.caused_by(redacted(error));
        let Some(refusal) = refusal(error) else {
            return match error {
                Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => Self::Outage,
                Decode(cause) | ColumnDecode { source: cause, .. } => Self::Import(caused(unreadable(cause))),
                RowNotFound => Self::Import(caused(unreadable("a row is missing"))),
                _ => Self::Attempt(caused(Notice::new(
                    Code::Internal,
                    format!("{error}. Retry the import, and report this."),
                ))),
            };
        };
        let notice =
            |code, remedy| caused(Notice::new(code, format!("PostgreSQL said: {}. {remedy}", said(refusal))));
        let refused = || notice(Code::DatabaseError, "Fix that, then retry the import.");
        let table_changed = || {
            Self::Import(notice(
                Code::TableChanged,
                "If the table was altered or dropped during the import, check the target against it and retry.",
            ))
        };
        match refusal.code() {
            // Whatever its code: poolers send XX000 while the database restarts.
            _ if ends_session(refusal) => Self::Outage,
            _ if is_raised_conflict(refusal) => Self::RaisedConflict(notice(
                Code::DatabaseError,
                "It did so every time. Fix that, then retry the import.",
            )),
            _ if is_raised(refusal) => Self::Import(refused()),
            code if CONFLICTS.contains(&code) => Self::Conflict,
            // A binary COPY met a column of another type. With no context, this code is a pooler's, for an outage.
            "08P01" if refusal.r#where().is_some() => table_changed(),
            READ_ONLY | "53100" => Self::Outage,
            // A replica that has yet to be promoted cannot read an unlogged table.
            "0A000" if refusal.routine() == Some("get_relation_info") => Self::Outage,
            _ if is_in_class(refusal, &["08", "28", "3D", "57P", TOO_MANY_CONNECTIONS]) => {
                // With a context the session lives, so it is a function's own connection that failed, as by dblink.
                if refusal.r#where().is_some() { Self::Attempt(refused()) } else { Self::Outage }
            }
            "57014" => Self::Attempt(
                notice(
                    Code::Timeout,
                    "Give a smaller chunk_records, speed up the table's triggers and indexes, \
                 or raise LONGSHORE_WORKER_TIMEOUT.",
                )
                .offer("chunk_records", suggested("chunk_records")),
            ),
            "42501" => {
                Self::Import(notice(Code::PermissionDenied, "Grant that privilege, then retry the import."))
            }
            "42P01" | "42703" | "42704" | "42804" | "3F000" => table_changed(),
            _ if is_in_class(refusal, &["53", "58", "XX"]) => {
                Self::Attempt(notice(Code::DatabaseError, "Look at the server's log, then retry the import."))
            }
            _ => Self::Import(refused()),
        }
    }
}

/// An error as the cause of a notice: with its SQLSTATE, and without the values that it may quote.
pub fn redacted(error: &sqlx::Error) -> String {
    match refusal(error) {
        Some(refusal) => format!("{} (SQLSTATE {})", describe(error), refusal.code()),
        None => describe(error),
    }
}

fn is_in_class(refusal: &PgDatabaseError, classes: &[&str]) -> bool {
    classes.iter().any(|class| refusal.code().starts_with(class))
}

pub fn refusal(error: &sqlx::Error) -> Option<&PgDatabaseError> {
    error.as_database_error()?.try_downcast_ref()
}

/// The server's refusal, if one of the records being written can have caused it.
pub fn records_fault(error: &sqlx::Error) -> Option<&PgDatabaseError> {
    let refusal = refusal(error)?;
    let is_records = match refusal.code() {
        code if CONFLICTS.contains(&code) || ends_session(refusal) => false,
        // A trigger may raise any SQLSTATE.
        _ if is_raised(refusal) => true,
        // A policy and a missing grant share this code.
        "42501" => refusal.routine() == Some("ExecWithCheckOptions"),
        code => is_about_data(code),
    };
    is_records.then_some(refusal)
}

/// Whether the SQLSTATE alone shows that a record can have caused it. A sequence that has run out is no record's fault.
pub fn is_about_data(code: &str) -> bool {
    code != "2200H" && ["21", "22", "23", "27", "44", "54", "P0"].iter().any(|class| code.starts_with(class))
}

/// The server's refusal, if it is a [`Fault::RaisedConflict`].
pub fn raised_conflict(error: &sqlx::Error) -> Option<&PgDatabaseError> {
    refusal(error).filter(|refusal| is_raised_conflict(refusal) && !ends_session(refusal))
}

/// Only PL/pgSQL shows that it raised an error, so a serialization failure is doubted in any function.
fn is_raised_conflict(refusal: &PgDatabaseError) -> bool {
    refusal.code() == SERIALIZATION_FAILURE && refusal.r#where().is_some()
        || CONFLICTS.contains(&refusal.code()) && is_raised(refusal)
}

/// The server's message, fit to show to whoever sent the file.
///
/// A data exception quotes the value at fault, which a trigger, a policy or a function may have read from anyone's
/// row. Other classes keep values to their detail. What a function raises itself is its author's choice.
pub fn said(refusal: &PgDatabaseError) -> String {
    shown(refusal.code(), refusal.message(), is_raised(refusal))
}

/// As [`said`], for an error that was caught on the server.
pub fn shown(code: &str, message: &str, is_raised: bool) -> String {
    let message = message.trim_end_matches('.');
    if code.starts_with("22") && !is_raised { without_values(message) } else { message.to_owned() }
}

/// Values stand in quotation marks, which vary with the server's language, or after a colon.
fn without_values(message: &str) -> String {
    const MARKS: [char; 6] = ['"', '«', '»', '„', '“', '”'];
    let unquoted = match message.split_once(MARKS) {
        Some((before, rest)) => format!("{before}…{}", rest.rsplit_once(MARKS).unwrap_or_default().1),
        None => message.to_owned(),
    };
    unquoted.split_once(": ").map(|(before, _)| format!("{before}: …")).unwrap_or(unquoted)
}

pub fn is_raised(refusal: &PgDatabaseError) -> bool {
    refusal.routine() == Some("exec_stmt_raise")
}

fn ends_session(refusal: &PgDatabaseError) -> bool {
    matches!(refusal.severity(), PgSeverity::Fatal | PgSeverity::Panic)
}

/// A wrong login, database or setting. A running process waits for it to be put right, but one that is starting says so.
pub fn is_misconfigured(error: &sqlx::Error) -> bool {
    refusal(error).is_some_and(|refusal| is_in_class(refusal, &["22", "28", "3D", "42"]))
}

pub fn is_out_of_connections(error: &sqlx::Error) -> bool {
    refusal(error).is_some_and(|refusal| refusal.code() == TOO_MANY_CONNECTIONS)
}

/// The import's error for an outage that cost the session, should it turn out that the work itself brings it about.
pub fn lost_session(error: &sqlx::Error) -> Option<Notice> {
    let is_lost = matches!(error, sqlx::Error::Io(_)) || refusal(error).is_some_and(ends_session);
    (is_lost && !is_out_of_connections(error)).then(|| {
        let message = format!(
            "This work lost its session time after time, while the database took others: {}. \
             See in the server's log what ends it, then retry the import.",
            describe(error)
        );
        Notice::new(Code::SessionLost, message).caused_by(redacted(error))
    })
}

/// The error for an import of which Longshore's own tables hold something that it cannot read.
pub fn unreadable(what: &(impl std::fmt::Display + ?Sized)) -> Notice {
    let message = format!(
        "What the database holds for this import is damaged, or from a newer version ({what}). \
         Check what has landed, then import the file again."
    );
    Notice::new(Code::UnreadableImport, message)
}

/// An error and its causes, for users: without the line of PostgreSQL's source, which reads as one of their file.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let text = lifecycle::causes(error);
    let mut chain = std::iter::successors(Some(error), |cause| cause.source());
    let found = chain.find_map(|cause| cause.downcast_ref::<Box<dyn DatabaseError>>()?.try_downcast_ref());
    found.map_or(text.clone(), |refusal: &PgDatabaseError| text.replace(&refusal.to_string(), &said(refusal)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_data_exception_loses_its_values_and_keeps_its_sense() {
        for (message, shown) in [
            (r#"invalid input syntax for type integer: "a"b""#, "invalid input syntax for type integer: …"),
            (
                r#"value "70000" is out of range for type smallint"#,
                "value … is out of range for type smallint",
            ),
            ("date field value out of range: 2020-13-01", "date field value out of range: …"),
            ("Zeitzone »x« nicht erkannt", "Zeitzone … nicht erkannt"),
            ("division by zero", "division by zero"),
        ] {
            assert_eq!(without_values(message), shown);
        }
    }
}
