//! The file's keys, in a table that lasts as long as the transaction. The caller takes the target's role, which owns it.

use std::borrow::Cow;

use model::batch::{Batch, Record, State};
use model::plan::Plan;
use model::target::Missing;
use model::{Code, Notice};
use sqlx::PgConnection;

use super::awaited::{Awaited, is_named_on_insert};
use crate::Error;
use crate::lookup::{Meaning, Names};
use crate::sql::{Statement, all_of, join};
use crate::write::frame::{Frame, Input};
use crate::write::statement::matching::{compare_part, given_part, stored_part, table};
use crate::write::writer::Writer;

/// Each mirror of a set has its own.
pub fn name(plan: &Plan) -> String {
    format!("pg_temp.longshore_kept_{}", plan.run.as_ref().map_or(0, |run| run.number))
}

pub async fn create(connection: &mut PgConnection, plan: &Plan) -> sqlx::Result<()> {
    let (root, kept) = (plan.root(), name(plan));
    let parts = root.key_parts().into_iter().enumerate();
    let columns = parts.map(|(n, part)| format!("{} AS \"key part {n}\"", stored_part(root, part)));
    let sql = format!(
        "CREATE TEMP TABLE {kept} ON COMMIT DROP AS SELECT {} FROM {} t WITH NO DATA",
        join(columns, ", ", ""),
        table(root)
    );
    Statement::default().execute(connection, sql).await.map(drop)
}

/// Gives the number of records that count, which is all but those that the filter skips.
pub async fn add(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    awaited: &mut Vec<Awaited>,
) -> Result<usize, Error> {
    let (plan, root, cells) = (writer.plan, writer.plan.root(), &batch.nodes[0].columns);
    let mut rows: Vec<_> =
        (0..batch.records.len()).filter(|&row| batch.records[row].state != State::Skipped).collect();
    let (key, counted) = (root.staged_key(), rows.len());
    let is_unreadable = |&&row: &&usize| {
        let lacks = |&c: &usize| {
            cells[c].get(row).value().is_none() && (root.key_needs(c) || !batch.has_true_nulls(plan, 0, row))
        };
        key.iter().any(lacks)
    };
    if let Some(&row) = rows.iter().find(is_unreadable) {
        return Err(unreadable(batch.records[row], "has no readable key").into());
    }
    let mut frame = Frame::empty(writer, 0);
    for &column in &key {
        frame.columns[column] = match root.fills[column].lookup() {
            Some(_) => {
                let names = Names::find(connection, plan, (0, column), &cells[column], &rows).await?;
                let may_come = is_named_on_insert(plan, names.lookup(plan));
                let is_doubtful = |name| match names.meaning(name) {
                    Meaning::Id(_) => false,
                    Meaning::Unknown => !may_come && names.missing != Missing::Create,
                    Meaning::Ambiguous => true,
                };
                if let Some(row) = cells[column].iter().position(|c| c.value().is_some_and(is_doubtful)) {
                    return Err(doubtful_name(batch.records[row]).into());
                }
                awaited.extend(may_come.then(|| Awaited::among(batch, &names)));
                Cow::Owned(names.ids(&cells[column]))
            }
            None => Cow::Borrowed(&cells[column]),
        };
    }
    // No stored row has a name that is yet to be created or inserted.
    rows.retain(|&row| {
        key.iter()
            .all(|&c| frame.columns[c].get(row).value().is_some() || cells[c].get(row).value().is_none())
    });
    let mut input = Input::new(&frame, &rows);
    let values: Vec<_> = root.key_parts().into_iter().map(|part| given_part(&mut input, part)).collect();
    let sql = format!("INSERT INTO {} SELECT {} FROM {}", name(plan), values.join(", "), input.relation());
    input.statement.execute(connection, sql).await?;
    Ok(counted)
}

pub async fn analyze(connection: &mut PgConnection, plan: &Plan) -> sqlx::Result<()> {
    Statement::default().execute(connection, format!("ANALYZE {}", name(plan))).await.map(drop)
}

/// That the file lacks the key of the stored row `t`.
pub fn lacks(plan: &Plan) -> String {
    let root = plan.root();
    let parts = root.key_parts().into_iter().enumerate();
    let same = parts.map(|(n, part)| compare_part(root, part, "=", &format!("kept.\"key part {n}\"")));
    format!("NOT EXISTS (SELECT FROM {} kept WHERE {})", name(plan), all_of(same))
}

pub fn doubtful_name(record: Record) -> Notice {
    unreadable(record, "has an unknown or ambiguous name in its key")
}

fn unreadable(record: Record, fault: &str) -> Notice {
    let place =
        record.line.map_or(format!("Record {}", record.index), |line| format!("The record on line {line}"));
    let message = format!(
        "{place} {fault}, so a mirror cannot tell which row to keep for it. \
         Nothing was changed. Fix that record, or use mode=upsert."
    );
    Notice::new(Code::UnreadableKey, message).offer("mode", ["upsert"])
}
