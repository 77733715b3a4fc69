//! Writing one table's changes.

use model::reject::{Code, Reject};
use sqlx::PgConnection;

use super::stop::Stop;
use super::{absent, names, stamps};
use crate::lookup::Lookups;
use crate::write::changes::{ChangeSet, Write};
use crate::write::rules::Change;
use crate::write::statement::{insert, update};

pub async fn apply(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &Lookups,
    node: usize,
) -> Result<(), Stop> {
    stamps::stamp(connection, &mut set.tables[node]).await?;
    let Some(parent) = set.writer.plan.nodes[node].parent else {
        // Inserts go first: they free no unique value, so the result is that of taking the records one by one.
        insert(connection, set, node).await?;
        return update(connection, set, node).await;
    };
    absent::delete(connection, set, node, parent).await?;
    if names::is_update_ahead(set, lookups, node) {
        insert(connection, set, node).await?;
        return update(connection, set, node).await;
    }
    // Updates go first: they may free a unique value, such as a position, that a new sibling takes.
    update(connection, set, node).await?;
    insert(connection, set, node).await
}

async fn insert(connection: &mut PgConnection, set: &mut ChangeSet<'_>, node: usize) -> Result<(), Stop> {
    let (plan, picks) = (set.writer.plan, set.tables[node].rows(&[Change::Insert]));
    if picks.is_empty() {
        return Ok(());
    }
    set.writes.push(Write { node, picks: picks.clone(), is_update: false });
    let inserted = insert::insert(connection, &set.tables[node].frame, &picks).await?;
    let some_dropped = (1..picks.len()).contains(&inserted.count);
    // Nothing says which, so outputs cannot be matched to rows until the block is smaller.
    let needs_outputs = plan.nodes.len() > 1 || !plan.returning.is_empty();
    if some_dropped && (needs_outputs || !inserted.outside.is_empty()) {
        let message =
            format!("A trigger on {} dropped some of the record's rows", plan.nodes[node].table.name);
        return Err(Stop::Unfit(Code::Trigger, message));
    }
    if !inserted.outside.is_empty() {
        return Err(reject_outside(set, node, inserted.outside.iter().map(|&n| picks[n])));
    }
    let (table, (landed, dropped)) = (&mut set.tables[node], picks.split_at(inserted.count.min(picks.len())));
    dropped.iter().for_each(|&row| table.changes[row] = Change::Skip);
    landed.iter().for_each(|&row| table.is_held[row] = true);
    table.report(landed, inserted.outputs);
    Ok(())
}

async fn update(connection: &mut PgConnection, set: &mut ChangeSet<'_>, node: usize) -> Result<(), Stop> {
    let table = &mut set.tables[node];
    let picks = table.rows(&[Change::Update]);
    if picks.is_empty() {
        return Ok(());
    }
    set.writes.push(Write { node, picks: picks.clone(), is_update: true });
    let updated = update::update(connection, &table.frame, &picks, &table.places, set.careful).await?;
    if updated.rows.len() < picks.len() && !set.careful {
        return Err(Stop::Raced);
    }
    updated.rows.iter().for_each(|&row| table.is_held[row] = true);
    // With the rows locked, only a trigger can have held one back, and that row is then unchanged.
    picks.iter().filter(|&&row| !table.is_held[row]).for_each(|&row| table.changes[row] = Change::Keep);
    table.report(&updated.rows, updated.outputs);
    Ok(())
}

/// For new rows that the key's partial index leaves out. No import could find them again, so each would add another.
fn reject_outside(set: &ChangeSet<'_>, node: usize, rows: impl Iterator<Item = usize>) -> Stop {
    let (plan, batch) = (set.writer.plan, set.batch);
    let index = plan.nodes[node].key_index();
    let name = index.map(|index| index.name.as_str()).unwrap_or_default();
    let predicate = index.and_then(|index| index.predicate.as_deref()).unwrap_or_default();
    let reject = |row: usize| {
        let row = set.tables[node].frame.rows[row];
        let (record, place) = (batch.record_of(plan, node, row), batch.path(plan, node, row));
        let message = format!(
            "The key's index \"{name}\" holds only rows where {predicate}. This new row is outside it, so every \
             import would add it again. Import such records under another key, or once with mode=append."
        );
        let place = Some(place).filter(|place| !place.is_empty());
        let reject = Reject::new(&batch.records[record], Code::OutsideIndex, place, message);
        (record, Reject { constraint: Some(name.to_owned()), ..reject })
    };
    let mut rejects: Vec<_> = rows.map(reject).collect();
    rejects.dedup_by_key(|(record, _)| *record);
    Stop::Rejected(rejects)
}
