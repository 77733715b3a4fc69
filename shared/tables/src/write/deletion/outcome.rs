//! What a delete did to the rows that were captured, as steps of a page.

use model::cells::Cell;
use model::journal::{Action, Page, Part, Values};
use model::tally::TableCounts;
use sqlx::PgConnection;

use super::capture::{Capture, Fate, Group, Halt};
use super::reach::Counted;
use crate::catalog::OnDelete;
use crate::journal::{Found, Gap, Given, Side, changed, ensure_none_cleared, picked};
use crate::sql::Statement;

impl Capture<'_> {
    /// Adds the steps to a page that has their records.
    pub async fn finish(
        self,
        connection: &mut PgConnection,
        counted: &Counted,
        page: &mut Page,
    ) -> Result<(), Halt> {
        self.confirm(counted)?;
        let (mut updates, mut deletes) = (Vec::new(), Vec::<Part>::new());
        for group in Vec::from_iter(self.groups.iter().filter(|group| !group.rows.is_empty())) {
            let name = self.reach.tables[group.table].name.to_string();
            let all_went = counted.tally.tables.get(&name).map(|counts| counts.deleted)
                == Some(self.expected(group.table));
            let now = match group.fate == Fate::Deleted && all_went {
                true => Found::default(),
                false => read_again(connection, group).await?,
            };
            let shape = page.place_of(group.shape);
            let gone = Vec::from_iter(
                (0..group.rows.len()).filter(|place| now.places.binary_search(place).is_err()),
            );
            if group.fate != Fate::Deleted && !gone.is_empty() {
                return Err(Halt::Gap(Gap::Because(format!(
                    "a delete changed the unique key of rows of table {name}"
                ))));
            }
            if let Some(part) = updated(group, shape, &now) {
                let followed = &self.reach.tables[group.table].access.followed;
                let ensure = |values| ensure_none_cleared(followed, &group.shape.table, values);
                part.columns.iter().try_for_each(ensure).map_err(Halt::Gap)?;
                updates.push(part);
            }
            // One part for a table, however many levels deep its key to itself leads.
            let part = deleted(group, shape, &gone);
            match deletes.iter_mut().find(|own| own.shape == shape) {
                Some(own) => own.extend(&part),
                None => deletes.push(part),
            }
        }
        updates.into_iter().rev().for_each(|part| page.push([part]));
        page.push(deletes);
        Ok(())
    }

    /// The rows of a table that count as deleted if all goes as foreseen.
    fn expected(&self, table: usize) -> u64 {
        self.count(|group| group.table == table && group.fate != Fate::Updated)
    }

    fn count(&self, test: impl Fn(&Group<'_>) -> bool) -> u64 {
        self.groups.iter().filter(|group| test(group)).map(|group| group.rows.len() as u64).sum()
    }

    /// Fails if the delete reached a row that was not captured.
    fn confirm(&self, counted: &Counted) -> Result<(), Halt> {
        let (reach, own) = (self.reach, &self.reach.tables[0].access);
        let taken: u64 = counted.deleted.by_node.iter().map(|(_, rows)| rows).sum();
        let may_miss = own.can_lock || own.is_filtered || own.has_delete_trigger;
        if taken > self.count(|group| group.node.is_some())
            || counted.deleted.rows < self.chosen().rows.len() && !may_miss
        {
            return Err(Halt::Raced);
        }
        for key in &reach.keys {
            let table = &reach.tables[key.to];
            // Only the lock on a row keeps others from referring to it anew.
            if table.shape.is_ok() && !table.access.is_filtered && reach.tables[key.from].access.can_lock {
                continue;
            }
            let TableCounts { updated, deleted, .. } =
                counted.tally.cascades.get(&table.name.to_string()).copied().unwrap_or_default();
            let captured = |fate| {
                self.count(|group| group.table == key.to && group.node.is_none() && group.fate == fate)
            };
            let has_more = match key.referrer.on_delete {
                OnDelete::Update => {
                    updated
                        > captured(Fate::Updated)
                            + self.count(|group| group.table == key.to && group.fate == Fate::Deleted)
                }
                _ => deleted > captured(Fate::Deleted),
            };
            if has_more || !counted.is_complete {
                let unseen = || {
                    format!("foreign keys changed rows of table {} that its role could not read", table.name)
                };
                return Err(Halt::Gap(Gap::Because(
                    table.shape.as_ref().err().cloned().unwrap_or_else(unseen),
                )));
            }
        }
        Ok(())
    }
}

/// The group's rows that are still there, in its order.
async fn read_again(connection: &mut PgConnection, group: &Group<'_>) -> sqlx::Result<Found> {
    let mut statement = Statement::default();
    let mut given = Given::new(&mut statement, group.shape, &group.rows, group.values());
    let (selected, source) = (Found::selecting_all(&group.shape.table), given.stored_row());
    let sql = format!(
        "SELECT s.* FROM {} CROSS JOIN LATERAL (SELECT {selected} {source}) s",
        given.relation.numbered()
    );
    Ok(Found::read(connection, statement, sql, usize::MAX).await?.unwrap_or_default())
}

fn deleted(group: &Group<'_>, shape: usize, places: &[usize]) -> Part {
    let rows: Vec<_> = places.iter().map(|&place| group.rows[place]).collect();
    let values = |column: usize| Values {
        column,
        old: picked(&group.found.values[column], &rows),
        ..Values::default()
    };
    let records = places.iter().map(|&place| group.records[place]).collect();
    Part {
        shape,
        action: Action::Delete,
        records,
        columns: group.shape.row().into_iter().map(values).collect(),
    }
}

/// Of the rows that are still there, those that differ.
fn updated(group: &Group<'_>, shape: usize, now: &Found) -> Option<Part> {
    let (table, columns, labels) = (&group.shape.table, group.shape.row(), group.shape.labels());
    let cells = |column: usize, at: usize| -> (Cell<'_>, Cell<'_>) {
        (group.found.values[column].get(group.rows[now.places[at]]), now.values[column].get(at))
    };
    let differs =
        |&at: &usize| columns.iter().map(|&column| cells(column, at)).any(|(before, after)| before != after);
    let rows: Vec<_> = (0..now.len()).filter(differs).collect();
    if rows.is_empty() {
        return None;
    }
    let earlier: Vec<_> = rows.iter().map(|&at| group.rows[now.places[at]]).collect();
    let action = if matches!(group.fate, Fate::Marked(_)) { Action::Mark } else { Action::Update };
    let values = |&column: &usize| {
        let is_shown = action == Action::Mark || labels.contains(&column);
        let (before, after) = (Side(&group.found.values[column], &earlier), Side(&now.values[column], &rows));
        let values = changed(column, &table.columns[column].value_type.kind, is_shown, before, after);
        let is_meant = match group.fate {
            Fate::Marked(mark) => column == mark,
            Fate::Updated => table.foreign_keys.iter().any(|key| key.columns.contains(&column)),
            Fate::Deleted => true,
        };
        (!values.new.is_empty()).then(|| values.incidental_where(|_| !is_meant))
    };
    let records = rows.iter().map(|&at| group.records[now.places[at]]).collect();
    Some(Part { shape, action, records, columns: columns.iter().filter_map(values).collect() })
}
