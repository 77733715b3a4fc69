//! The part of staging that needs the server: values of types that only it can read, and keys.

use std::collections::HashMap;

use model::batch::Batch;
use model::catalog::{Kind, ValueType};
use model::cells::{Cell, Cells};
use model::key::Matching;
use model::options::Options;
use model::plan::Plan;
use model::reject::{Code, Reject};
use sqlx::PgConnection;
use xxhash_rust::xxh3::xxh3_128;

use crate::actor;
pub use crate::sequences::note_ids;
use crate::sql::{self, Statement, Wire};
use crate::write::lookup::Names;

/// Rejects the records with values that their columns' types refuse.
///
/// Gives a 16-byte digest of each record's key, equal where the database holds keys equal, and zero where the
/// key is unreadable. With no key there are none.
pub async fn check(
    connection: &mut PgConnection,
    plan: &Plan,
    options: &Options,
    batch: &mut Batch,
    rejects: &mut Vec<Reject>,
) -> sqlx::Result<Vec<u8>> {
    if let Some(zone) = &options.timezone {
        sqlx::query("select set_config('timezone', $1, true)").bind(zone).execute(&mut *connection).await?;
    }
    actor::set(connection, &plan.actor.settings).await?;
    for node in 0..plan.nodes.len() {
        for column in plan.nodes[node].columns_where(|fill| fill.is_staged()) {
            check_column(connection, plan, batch, (node, column), rejects).await?;
        }
    }
    if plan.root().matching == Matching::Append {
        return Ok(Vec::new());
    }
    key_digests(connection, plan, batch).await
}

async fn check_column(
    connection: &mut PgConnection,
    plan: &Plan,
    batch: &mut Batch,
    (node, column): (usize, usize),
    rejects: &mut Vec<Reject>,
) -> sqlx::Result<()> {
    let (value_type, cells) = (plan.staged_type(node, column), &batch.nodes[node].columns[column]);
    if cells.is_empty() || !(value_type.kind.is_read_by_server() || value_type.is_domain) {
        return Ok(());
    }
    let rows: Vec<_> = (0..cells.len()).filter(|&row| cells.get(row) != Cell::Absent).collect();
    // What these mean depends on the session's zone or locale, so the server's own spelling is staged.
    let respelt = value_type.kind == Kind::Money || value_type.kind.holds(|kind| *kind == Kind::TimeTz);
    let read =
        read_values(connection, plan, value_type, cells, &rows, &assigned(value_type), respelt).await?;
    if !respelt && read.errors.is_empty() {
        return Ok(());
    }
    let mut kept = Cells::default();
    for (n, &row) in rows.iter().enumerate() {
        let Some(error) = read.errors.get(n).value() else {
            kept.put(
                row,
                if respelt { read.texts.get(n) } else { batch.nodes[node].columns[column].get(row) },
            );
            continue;
        };
        let (place, record) = (batch.place(plan, node, row, column), batch.record_of(plan, node, row));
        if !std::mem::replace(&mut batch.records[record].rejected, true) {
            let error: String = String::from_utf8_lossy(error).chars().take(300).collect();
            let message = format!("{place}: {error}.");
            rejects.push(Reject::new(&batch.records[record], Code::InvalidValue, Some(place), message));
        }
    }
    batch.nodes[node].columns[column] = kept;
    Ok(())
}

/// A param or a constant as its type spells it, or why the type refuses it.
pub(crate) async fn read_constant(
    connection: &mut PgConnection,
    plan: &Plan,
    text: &str,
    value_type: &ValueType,
) -> sqlx::Result<Result<String, String>> {
    let kind = if value_type.kind == Kind::Json { Kind::Json } else { Kind::Other };
    let as_text = ValueType { kind, ..value_type.clone() };
    let cells = Cells::from_iter([Cell::Value(text.as_bytes())]);
    let read = read_values(connection, plan, &as_text, &cells, &[0], &assigned(&as_text), true).await?;
    let first = |cells: &Cells| cells.get(0).value().map(|text| String::from_utf8_lossy(text).into_owned());
    Ok(first(&read.errors).map_or_else(|| Ok(first(&read.texts).unwrap_or_default()), Err))
}

/// `v` as a column of this type would take it. Unlike a cast, this refuses what is too long rather than cut it.
fn assigned(value_type: &ValueType) -> String {
    if value_type.kind == Kind::Money {
        // In some locales a point would group thousands.
        return format!("v::numeric::{}", value_type.sql);
    }
    // The cast to regclass, which the write uses, takes less than its input function does.
    if value_type.kind == Kind::Json
        || !value_type.kind.is_read_by_server()
        || value_type.base.name == "regclass"
    {
        return format!("v::{}", value_type.sql);
    }
    format!("(SELECT r.x FROM json_to_record(json_build_object('x', v)) r (x {}))", value_type.sql)
}

struct Read {
    texts: Cells,
    /// Empty if there are none.
    errors: Cells,
}

/// A domain's check can read tables, so the function takes the plan's role, which could not itself call it.
async fn read_values(
    connection: &mut PgConnection,
    plan: &Plan,
    value_type: &ValueType,
    cells: &Cells,
    rows: &[usize],
    expression: &str,
    keep: bool,
) -> sqlx::Result<Read> {
    let mut statement = Statement::default();
    let values = statement.array(Wire::of(value_type), cells, rows);
    let (expression, role) = (statement.bind(expression), statement.bind(plan.actor.role.as_deref()));
    let sql = format!("SELECT * FROM longshore.read_values({values}, {expression}, {keep}, {role})");
    let row = statement.fetch(connection, sql).await?;
    Ok(Read { texts: sql::cells(&row, 0)?, errors: sql::cells(&row, 1)? })
}

async fn key_digests(connection: &mut PgConnection, plan: &Plan, batch: &Batch) -> sqlx::Result<Vec<u8>> {
    let key = plan.root().staged_key();
    let everyone: Vec<_> = (0..batch.records.len()).collect();
    let mut canonical = HashMap::new();
    for &column in &key {
        let (value_type, cells) = (plan.staged_type(0, column), &batch.nodes[0].columns[column]);
        if plan.root().fills[column].lookup().is_some() {
            actor::enter(connection, &plan.actor).await?;
            let names = Names::find(connection, plan, (0, column), cells, &everyone).await?;
            actor::leave(connection, &plan.actor).await?;
            canonical.insert(column, names.identities(plan, cells));
        } else if let Some(expression) = canonical_text(value_type) {
            canonical.insert(
                column,
                read_values(connection, plan, value_type, cells, &everyone, &expression, true).await?.texts,
            );
        }
    }
    let parts: Vec<_> = key
        .iter()
        .map(|&column| match canonical.get(&column) {
            Some(cells) => (cells, &Kind::Other),
            None => (&batch.nodes[0].columns[column], &plan.staged_type(0, column).kind),
        })
        .collect();
    let (mut digests, mut bytes) = (Vec::with_capacity(16 * everyone.len()), Vec::new());
    if let [(cells, kind)] = parts[..]
        && kind.is_integer()
    {
        // An integer is its own digest, so that a file in key order needs no sorting.
        let digest = |key: i64| 1 << 64 | u128::from(key.abs_diff(i64::MIN));
        return Ok(everyone
            .iter()
            .flat_map(|&row| sql::integer(cells.get(row)).map_or(0, digest).to_be_bytes())
            .collect());
    }
    for record in everyone {
        bytes.clear();
        let whole = parts.iter().try_for_each(|(cells, kind)| {
            cells.get(record).value().map(|value| push_key_part(&mut bytes, value, kind))
        });
        digests.extend_from_slice(&whole.map_or(0, |()| xxh3_128(&bytes)).to_le_bytes());
    }
    Ok(digests)
}

/// For a type whose equality only the server knows: one spelling for all values that are equal.
fn canonical_text(value_type: &ValueType) -> Option<String> {
    let value = value_type.canonical.clone().unwrap_or_else(|| format!("v::{}", value_type.sql));
    let Some(collation) = &value_type.loose_collation else {
        return value_type.kind.is_read_by_server().then_some(value);
    };
    let hash = |seed| format!("hashtextextended(({value})::text COLLATE {collation}, {seed})");
    Some(format!("{} || ' ' || {}", hash(1), hash(2)))
}

/// Adds a value to a key, without whatever equality overlooks.
pub(crate) fn push_key_part(key: &mut Vec<u8>, value: &[u8], kind: &Kind) {
    let value = match kind {
        Kind::Text { padded: true, .. } => {
            &value[..value.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
        }
        _ => value,
    };
    let start = key.len();
    key.extend_from_slice(value);
    match (kind, &mut key[start..]) {
        // The display scale: 1.5 is 1.50.
        (Kind::Numeric(_), [_, _, _, _, _, _, high, low, ..]) => (*high, *low) = (0, 0),
        (Kind::Float4 | Kind::Float8, [sign @ 0x80, rest @ ..]) if rest.iter().all(|&byte| byte == 0) => {
            *sign = 0
        }
        _ => {}
    }
    key.extend_from_slice(&(value.len() as u32).to_le_bytes());
}
