//! Telling a set's reject that the record which it refers to was rejected too.

use std::collections::HashMap;

use ledger::rejected_keys::{self, Rejected};
use model::batch::Batch;
use model::names::shown_file;
use model::plan::LinkEnd;
use model::reject::{Code, Reject};
use sqlx::PgConnection;
use tables::links::digests;
use tables::write::Writer;

/// Notes the values by which other records may name these.
pub async fn note(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    rejects: &[Reject],
) -> sqlx::Result<()> {
    let Some(run) = writer.plan.run.as_ref().filter(|run| !run.referred.is_empty()) else { return Ok(()) };
    let mut keys = Vec::new();
    for (_, record) in records(batch, rejects) {
        let own = run.referred.iter().flat_map(|end| digests(writer.plan, batch, end, record));
        keys.extend(own.map(|digest| (digest, batch.records[record])));
    }
    rejected_keys::add(connection, writer.import, &keys).await
}

/// As [`note`], and adds a sentence to those that name a rejected record.
pub async fn explain(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    rejects: &mut [Reject],
) -> sqlx::Result<()> {
    note(connection, writer, batch, rejects).await?;
    let Some(run) = &writer.plan.run else { return Ok(()) };
    let mut named = Vec::new();
    for (at, record) in records(batch, rejects) {
        let ends = run.referring.iter().filter(|end| is_cause(end, &rejects[at]));
        named
            .extend(ends.flat_map(|end| digests(writer.plan, batch, end, record)).map(|digest| (at, digest)));
    }
    if named.is_empty() {
        return Ok(());
    }
    let found = rejected_keys::find(
        connection,
        writer.import,
        &Vec::from_iter(named.iter().map(|(_, digest)| *digest)),
    )
    .await?;
    named.retain(|(_, digest)| found.contains_key(digest));
    named.dedup_by_key(|(at, _)| *at);
    for (at, digest) in named {
        let Rejected { file, index, line } = &found[&digest];
        let place = line.map_or_else(|| format!("record {index}"), |line| format!("line {line}"));
        rejects[at].message += &format!(
            " Its parent, {place} of {}, was rejected: fix that, and import both again.",
            shown_file(file)
        );
    }
    Ok(())
}

fn is_cause(end: &LinkEnd, reject: &Reject) -> bool {
    match end.constraint {
        Some(_) => reject.code == Code::ForeignKey && reject.constraint == end.constraint,
        None => reject.code == Code::UnknownName,
    }
}

/// Each reject's place, and its record's in the batch.
fn records(batch: &Batch, rejects: &[Reject]) -> Vec<(usize, usize)> {
    if rejects.is_empty() {
        return Vec::new();
    }
    let places: HashMap<_, _> =
        rejects.iter().enumerate().map(|(at, reject)| ((reject.file_number, reject.index), at)).collect();
    let records = batch.records.iter().enumerate();
    records.filter_map(|(record, own)| Some((*places.get(&(own.file, own.index))?, record))).collect()
}
