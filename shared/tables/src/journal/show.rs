//! A journal's cells as JSON, spelt as results are.

use std::collections::HashMap;

use model::catalog::{Column, Kind, ValueType};
use model::cells::{Cell, Cells};
use model::plan::Actor;
use postgres::Fault;
use postgres::fault::records_fault;
use serde_json::Value;
use sqlx::PgConnection;

use crate::actor;
use crate::sql::{self, Statement, Wire, integer, typed};

/// The JSON of each of these rows' cells, on one line. A NULL or absent cell is `null`.
///
/// Text that its type no longer reads, as after an enum's label was renamed, is shown as a string.
/// It needs a transaction.
pub async fn as_json(
    connection: &mut PgConnection,
    column: &Column,
    cells: &Cells,
    rows: &[usize],
) -> sqlx::Result<Vec<String>> {
    let value_type = &column.value_type;
    let each = |show: fn(Cell<'_>) -> String| Ok(rows.iter().map(|&row| show(cells.get(row))).collect());
    match &value_type.kind {
        _ if rows.iter().all(|&row| cells.get(row).value().is_none()) => each(as_string),
        Kind::Text { padded: false, .. } => each(as_string),
        kind if kind.is_integer() => each(|cell| Value::from(integer(cell)).to_string()),
        kind if !kind.is_read_by_server() => ask(connection, value_type, cells, rows).await,
        _ => match try_asking(connection, value_type, cells, rows).await? {
            Some(texts) => Ok(texts),
            None => by_halves(connection, value_type, cells, rows).await,
        },
    }
}

/// Takes the actor's role, unless it has been dropped, for the rest of the transaction: reading a value runs its
/// domain's checks.
pub async fn enter(connection: &mut PgConnection, actor: &Actor) -> sqlx::Result<()> {
    let mut actor = actor.clone();
    if let Some(role) = actor.role.take() {
        let query = sqlx::query_scalar("select rolname::text from pg_roles where rolname = $1::name");
        actor.role = query.bind(role).fetch_optional(&mut *connection).await?;
    }
    actor::enter(connection, &actor).await
}

fn as_string(cell: Cell<'_>) -> String {
    Value::from(cell.value().map(String::from_utf8_lossy)).to_string()
}

/// `v` with its column's scale or padding. Only a type that the server reads is named, so the others cannot fail.
fn as_stored(value_type: &ValueType) -> String {
    match value_type.kind {
        Kind::Numeric(Some((_, scale))) => format!("round(v, {scale})"),
        Kind::Text { limit: Some(limit), .. } => format!("v::char({limit})"),
        Kind::Text { .. } => "v".to_owned(),
        _ => typed("v", value_type),
    }
}

async fn ask(
    connection: &mut PgConnection,
    value_type: &ValueType,
    cells: &Cells,
    rows: &[usize],
) -> sqlx::Result<Vec<String>> {
    let mut statement = Statement::default();
    let values = statement.array(Wire::of(value_type), cells, rows);
    // A domain may refuse NULL.
    let json = format!("CASE WHEN v IS NOT NULL THEN to_json({})::text END", as_stored(value_type));
    let sql = format!("SELECT array_agg({json}) FROM unnest({values}) u (v)");
    let texts = sql::cells(&statement.fetch(connection, sql).await?, 0)?;
    // A json column keeps the line breaks between its tokens.
    let on_one_line = |json| String::from_utf8_lossy(json).replace(['\n', '\r'], " ");
    Ok(texts.iter().map(|cell| on_one_line(cell.value().unwrap_or(b"null"))).collect())
}

/// None if the type refuses any of the values, or cannot be used.
async fn try_asking(
    connection: &mut PgConnection,
    value_type: &ValueType,
    cells: &Cells,
    rows: &[usize],
) -> sqlx::Result<Option<Vec<String>>> {
    sqlx::raw_sql("SAVEPOINT shown").execute(&mut *connection).await?;
    let (texts, end) = match ask(connection, value_type, cells, rows).await {
        Ok(texts) => (Some(texts), "RELEASE shown"),
        Err(error) if records_fault(&error).is_some() || matches!(Fault::of(&error), Fault::Import(_)) => {
            (None, "ROLLBACK TO shown; RELEASE shown")
        }
        Err(error) => return Err(error),
    };
    sqlx::raw_sql(end).execute(connection).await?;
    Ok(texts)
}

/// Halves the distinct values until each is read or alone, so that none is shown differently for its neighbours.
async fn by_halves(
    connection: &mut PgConnection,
    value_type: &ValueType,
    cells: &Cells,
    rows: &[usize],
) -> sqlx::Result<Vec<String>> {
    let distinct: HashMap<_, _> = rows.iter().map(|&row| (cells.get(row), row)).collect();
    let distinct: Vec<_> = distinct.into_values().collect();
    let is_usable = try_asking(connection, value_type, cells, &[]).await?.is_some();
    let (mut runs, mut read) = (Vec::from_iter(is_usable.then_some(&distinct[..])), HashMap::new());
    while let Some(run) = runs.pop() {
        match try_asking(connection, value_type, cells, run).await? {
            Some(texts) => read.extend(run.iter().map(|&row| cells.get(row)).zip(texts)),
            None if run.len() > 1 => runs.extend(run.chunks(run.len().div_ceil(2))),
            None => {}
        }
    }
    let shown = |cell| read.get(&cell).cloned().unwrap_or_else(|| as_string(cell));
    Ok(rows.iter().map(|&row| shown(cells.get(row))).collect())
}
