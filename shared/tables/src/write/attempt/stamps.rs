//! The values that Longshore itself gives to the rows that it writes: the time, and a cleared `soft_delete` mark.
//!
//! They go into the frame like a record's own, so that every way of writing serves.

use std::borrow::Cow;

use jiff::Timestamp;
use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::plan::Fill;
use model::target::Now;
use sqlx::PgConnection;

use crate::write::changes::Changes;
use crate::write::rules::Change;

pub async fn stamp(connection: &mut PgConnection, table: &mut Changes<'_>) -> sqlx::Result<()> {
    let (node, mut time) = (table.frame.node(), None);
    for (column, fill) in node.fills.iter().enumerate() {
        let kind = &node.table.columns[column].value_type.kind;
        let rows = match fill {
            Fill::Now(Now::Insert) => table.rows(&[Change::Insert]),
            Fill::Now(Now::Change) => table.rows(&[Change::Insert, Change::Update]),
            Fill::SoftDelete => {
                let mut rows = [table.rows(&[Change::Insert]), table.revived.clone()].concat();
                rows.sort_unstable();
                let unmarked = if *kind == Kind::Bool { Cell::Value(&[0]) } else { Cell::Null };
                table.frame.columns[column] = Cow::Owned(in_rows(&rows, unmarked));
                continue;
            }
            _ => continue,
        };
        if rows.is_empty() {
            continue;
        }
        let now = match time {
            Some(now) => now,
            None => *time.insert(server_time(connection).await?),
        };
        let value = staged(now, table.frame.writer.options.timezone.as_deref(), kind)?;
        table.frame.columns[column] = Cow::Owned(in_rows(&rows, Cell::Value(&value)));
    }
    Ok(())
}

/// `rows` are in rising order. The others are absent.
fn in_rows(rows: &[usize], cell: Cell<'_>) -> Cells {
    let mut cells = Cells::default();
    rows.iter().for_each(|&row| cells.put(row, cell));
    cells
}

/// Not the start of the transaction, which may be long before a change that an application has since made to a row.
async fn server_time(connection: &mut PgConnection) -> sqlx::Result<Timestamp> {
    let query = sqlx::query_scalar("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8");
    let microseconds = query.persistent(false).fetch_one(connection).await?;
    Timestamp::from_microsecond(microseconds).map_err(|error| sqlx::Error::Decode(error.into()))
}

/// Rounded to the column's precision. A column with no zone of its own gets what the clocks of `zone` show.
fn staged(now: Timestamp, zone: Option<&str>, kind: &Kind) -> sqlx::Result<Vec<u8>> {
    let unfit = || sqlx::Error::Encode(format!("the time {now} does not fit its column").into());
    let local = now.in_tz(zone.unwrap_or("UTC")).map_err(|_| unfit())?;
    let text = match kind {
        Kind::Date => local.date().to_string(),
        Kind::Timestamp(_) => local.datetime().to_string(),
        _ => now.to_string(),
    };
    records::staged_form(&text, kind).ok_or_else(unfit)
}
