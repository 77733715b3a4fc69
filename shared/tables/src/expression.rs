//! The SQL around the admin's expressions. `resolve` checks it and `staging` runs it.

use model::catalog::{Kind, ValueType};
use model::plan::{Actor, Input};
use sqlx::{AssertSqlSafe, PgConnection};

use crate::sql::{Wire, quote};

/// What an expression may call the row of its fields.
pub const FIELDS: &str = "fields";

/// The line break ends any comment.
pub fn bracketed(sql: &str) -> String {
    format!("({sql}\n)")
}

/// A select list's item that gives an input its name and type.
pub fn named(value: &str, input: &Input) -> String {
    format!("{value}::{} AS {}", input.value_type.sql, quote(&input.name))
}

/// Whether a result arrives as text, to be read as a field would be. A cast would cut it, or guess at a date.
pub fn is_read_as_field(gives_text: bool, to: &ValueType) -> bool {
    gives_text || to.kind.is_text()
}

/// An expression's result, on its way to a column of this type.
pub fn result(sql: &str, gives_text: bool, to: &ValueType) -> String {
    let value = bracketed(sql);
    match to.kind {
        _ if is_read_as_field(gives_text, to) => format!("{value}::text"),
        Kind::Money => format!("{value}::numeric::text"),
        Kind::Json => format!("to_json({value})::text"),
        // Staging checks these as it does a file's.
        _ if to.kind.is_read_by_server() => format!("{value}::text"),
        _ => format!("{value}::{}::{}", to.sql, Wire::of(to).name),
    }
}

/// Runs `work` read-only and as the actor's role, then takes back whatever it did, an error included.
pub async fn read_only<T>(
    connection: &mut PgConnection,
    actor: &Actor,
    work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
) -> sqlx::Result<T> {
    let role =
        actor.role.as_ref().map(|role| format!("; SET LOCAL role {}", quote(role))).unwrap_or_default();
    let begin = format!("SAVEPOINT expression; SET LOCAL transaction_read_only = on{role}");
    sqlx::raw_sql(AssertSqlSafe(begin)).execute(&mut *connection).await?;
    let outcome = work(connection).await;
    if outcome.as_ref().is_err_and(|error| error.as_database_error().is_none()) {
        return outcome;
    }
    sqlx::raw_sql("ROLLBACK TO expression; RELEASE expression").execute(connection).await?;
    outcome
}
