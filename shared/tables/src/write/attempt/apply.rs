//! Writing one table's changes.

use model::reject::{Code, Reject};
use sqlx::PgConnection;

use super::stop::Stop;
use super::{absent, names, stamps};
use crate::journal::{Gap, ROOM};
use crate::lookup::Lookups;
use crate::write::changes::{ChangeSet, Write};
use crate::write::journaling;
use crate::write::rules::Change;
use crate::write::statement::update::Update;
use crate::write::statement::{insert, old_values};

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
    let frame = &set.tables[node].frame;
    let asked = set.page.as_ref().map(|page| journaling::asked_of_insert(&page.shapes[node], frame, &picks));
    let inserted = insert::insert(connection, frame, &picks, &asked.unwrap_or_default()).await?;
    let some_dropped = (1..picks.len()).contains(&inserted.rows.len());
    // Nothing need say which, so outputs cannot be matched to rows until the block is smaller.
    let needs_outputs = plan.nodes.len() > 1 || !plan.returning.is_empty();
    if some_dropped && (needs_outputs || !inserted.outside.is_empty()) {
        let message =
            format!("A trigger on {} dropped some of the record's rows", plan.nodes[node].table.name);
        return Err(Stop::Unfit(Code::Trigger, message));
    }
    if !inserted.outside.is_empty() {
        return Err(reject_outside(set, node, inserted.outside.into_iter()));
    }
    let table = &mut set.tables[node];
    inserted.rows.iter().for_each(|&row| table.is_held[row] = true);
    picks.iter().filter(|&&row| !table.is_held[row]).for_each(|&row| table.changes[row] = Change::Skip);
    table.report(&inserted.rows, inserted.outputs);
    if let Some(page) = &mut set.page {
        journaling::inserted(page, table, &inserted.rows, inserted.stored);
    }
    Ok(())
}

async fn update(connection: &mut PgConnection, set: &mut ChangeSet<'_>, node: usize) -> Result<(), Stop> {
    let table = &mut set.tables[node];
    let picks = table.rows(&[Change::Update]);
    if picks.is_empty() {
        return Ok(());
    }
    set.writes.push(Write { node, picks: picks.clone(), is_update: true });
    let is_unread = table.stored.is_empty() && !set.careful;
    if let Some(page) = &set.page
        && is_unread
        && old_values::can_read(table.frame.node(), &table.places)
    {
        let columns = journaling::updated_columns(&page.shapes[node], &table.frame);
        let read = old_values::read(connection, &table.frame, &picks, &table.places, &columns).await?;
        // Otherwise the update reads them, and finds what is in the way.
        table.stored = read.unwrap_or_default();
    }
    let asked = set.page.as_ref().map(|page| journaling::asked_of_update(&page.shapes[node], table));
    let room = if asked.is_some() && picks.len() > 1 { ROOM } else { usize::MAX };
    let (frame, places, asked) = (&table.frame, &table.places, asked.unwrap_or_default());
    let update =
        Update { frame, picks: &picks, places, stored: &table.stored, are_locked: set.careful, asked };
    let updated = update.run(connection, room).await?.ok_or(Gap::TooLarge)?;
    if updated.rows.len() < picks.len() && !set.careful {
        return Err(Stop::Raced);
    }
    updated.rows.iter().for_each(|&row| table.is_held[row] = true);
    // With the rows locked, only a trigger can have held one back, and that row is then unchanged.
    picks.iter().filter(|&&row| !table.is_held[row]).for_each(|&row| table.changes[row] = Change::Keep);
    if let Some(page) = &mut set.page {
        journaling::updated(page, table, &updated)?;
    }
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
