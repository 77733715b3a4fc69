//! Asking the server whether its types take these values.

use foldhash::HashMap;
use model::catalog::{Kind, ValueType};
use model::cells::{Cell, Cells};
use model::plan::Plan;
use model::reject::Code;
use records::Parsed;
use sqlx::PgConnection;

use super::refuse::{refuse, sentence};
use crate::sql::{self, Statement, Wire};

pub async fn check_column(
    connection: &mut PgConnection,
    plan: &Plan,
    parsed: &mut Parsed,
    (node, column): (usize, usize),
) -> sqlx::Result<()> {
    let (value_type, cells) = (plan.staged_type(node, column), &parsed.batch.nodes[node].columns[column]);
    if cells.is_empty() || !(value_type.kind.is_read_by_server() || value_type.is_domain) {
        return Ok(());
    }
    // Such a column often has few values, and each is asked about once.
    let (mut places, mut firsts) = (HashMap::default(), Vec::new());
    let rows: Vec<_> = (0..cells.len())
        .filter(|&row| cells.get(row) != Cell::Absent)
        .map(|row| {
            let place = *places.entry(cells.get(row)).or_insert(firsts.len());
            firsts.extend((place == firsts.len()).then_some(row));
            (row, place)
        })
        .collect();
    // What these mean depends on the session's zone or locale, so the server's own spelling is staged.
    let respelt = value_type.kind == Kind::Money || value_type.kind.holds(|kind| *kind == Kind::TimeTz);
    let read =
        read_values(connection, plan, value_type, cells, &firsts, &assigned(value_type), respelt).await?;
    if !respelt && read.errors.is_empty() {
        return Ok(());
    }
    let mut kept = Cells::default();
    for (row, n) in rows {
        let Some(error) = read.errors.get(n).value() else {
            kept.put(
                row,
                if respelt { read.texts.get(n) } else { parsed.batch.nodes[node].columns[column].get(row) },
            );
            continue;
        };
        refuse(plan, parsed, (node, row, column), Code::InvalidValue, |place| {
            let error = String::from_utf8_lossy(error);
            let has_labels = value_type.kind == Kind::Other && error.contains(" enum ");
            let remedy = if has_labels {
                " Give one of its labels, or translate this with values in the target."
            } else {
                ""
            };
            format!("{place}: {}.{remedy}", sentence(&error))
        });
    }
    parsed.batch.nodes[node].columns[column] = kept;
    Ok(())
}

/// A param or a constant as its type spells it, or why the type refuses it.
pub async fn read_constant(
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
    if !can_be_cut(value_type) || value_type.base.name == "regclass" {
        return format!("v::{}", value_type.sql);
    }
    format!("(SELECT r.x FROM json_to_record(json_build_object('x', v)) r (x {}))", value_type.sql)
}

fn can_be_cut(value_type: &ValueType) -> bool {
    match &value_type.kind {
        Kind::Json => false,
        Kind::Array(element) => {
            !element.is_integer() && !matches!(**element, Kind::Uuid | Kind::Text { limit: None, .. })
        }
        kind => kind.is_read_by_server() && !value_type.is_enum,
    }
}

pub struct Read {
    pub texts: Cells,
    /// Empty if there are none.
    pub errors: Cells,
}

/// A domain's check can read tables, so the function takes the plan's role, which could not itself call it.
pub async fn read_values(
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
