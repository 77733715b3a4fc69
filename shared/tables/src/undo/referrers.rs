//! The rows that refer to those which an undo would delete.

use std::collections::HashMap;

use model::catalog::Name;
use model::tally::TableCounts;
use sqlx::PgConnection;

use super::conflict::{Cause, Conflict};
use super::judge::{Judged, Verdict};
use super::rows::Rows;
use super::surroundings::Reference;
use crate::catalog::{Access, OnDelete};
use crate::journal::{Found, Given};
use crate::scans;
use crate::scope::constants;
use crate::sql::{Statement, all_of, qualified};

/// A conflict that stands unless the statement deletes the referring row too.
pub struct Hold {
    pub conflict: Conflict,
    /// That row's record, if the statement would.
    pub by: Option<usize>,
}

/// For the parts of one step, whose rows are locked: no row can come to refer to them now.
pub async fn holds(connection: &mut PgConnection, step: &[(&Rows<'_>, &Judged)]) -> sqlx::Result<Vec<Hold>> {
    let due = |judged: &Judged| {
        let is_due = |&at: &usize| matches!(judged.verdicts[judged.found.places[at]], Verdict::Due);
        Vec::from_iter((0..judged.found.len()).filter(is_due))
    };
    let (mut holds, mut doomed) = (Vec::new(), HashMap::new());
    let is_in_step = |table: &Name| step.iter().any(|(rows, _)| rows.shape.table.name == *table);
    let references = || step.iter().flat_map(|(rows, _)| &rows.surroundings.references);
    for (rows, judged) in
        step.iter().filter(|_| references().any(|reference| is_in_step(&reference.referrer.table)))
    {
        let entry = |at: usize| (judged.found.slot(at), rows.record(rows.picks[judged.found.places[at]]));
        doomed.extend(due(judged).into_iter().map(entry));
    }
    for (rows, judged) in step {
        let picks = due(judged);
        let readable =
            rows.surroundings.references.iter().filter(|own| own.access.can_read && !picks.is_empty());
        for reference in Vec::from_iter(readable) {
            let table = &reference.referrer.table;
            let referring = read(connection, (rows, judged), &picks, reference, is_in_step(table)).await?;
            for (at, &place) in referring.places.iter().enumerate() {
                let row = rows.picks[judged.found.places[picks[place]]];
                let conflict = Conflict {
                    record: rows.record(row),
                    row: Some(rows.spot(row)),
                    cause: Cause::Referenced(table.clone()),
                };
                holds.push(Hold { conflict, by: doomed.get(&referring.slot(at)).copied() });
            }
        }
    }
    Ok(holds)
}

/// Each referring row if `each`, or else only which of the picks have one.
async fn read(
    connection: &mut PgConnection,
    (rows, judged): (&Rows<'_>, &Judged),
    picks: &[usize],
    reference: &Reference<'_>,
    each: bool,
) -> sqlx::Result<Found> {
    let mut statement = Statement::default();
    let scope = reference.node.map(|node| constants(node, &mut statement)).unwrap_or_default();
    let mut given = Given::new(
        &mut statement,
        rows.shape,
        picks,
        judged.referenced.iter().copied().zip(&judged.found.values),
    );
    let Some(refers) = given.is_referred_by(&reference.referrer) else { return Ok(Found::default()) };
    let (ours, theirs) = (given.relation.numbered(), qualified(&reference.referrer.table));
    let refers = all_of(scope.into_iter().chain([refers]));
    let sql = match each {
        true => format!("SELECT {} FROM {ours} JOIN {theirs} t ON {refers}", Found::selecting([])),
        false => format!("SELECT i.n FROM {ours} WHERE EXISTS (SELECT FROM {theirs} t WHERE {refers})"),
    };
    // A foreign key need have no index.
    scans::allow(connection, true).await?;
    let found = Found::read(connection, statement, sql, usize::MAX).await?;
    scans::allow(connection, false).await?;
    Ok(found.unwrap_or_default())
}

/// Watches a delete for cascades into rows that [`holds`] could not see, or that came since for want of a lock.
pub struct Watch<'a> {
    references: Vec<&'a Reference<'a>>,
    tables: Vec<&'a Access>,
    before: Option<Vec<TableCounts>>,
}

impl<'a> Watch<'a> {
    pub async fn begin(connection: &mut PgConnection, step: &[Rows<'a>]) -> sqlx::Result<Self> {
        let mut references = Vec::new();
        for Rows { surroundings, .. } in step {
            let is_locked = surroundings.access.can_lock && !surroundings.access.is_filtered;
            let is_seen = |own: &Reference<'_>| is_locked && own.access.can_read && !own.access.is_filtered;
            references.extend(
                surroundings
                    .references
                    .iter()
                    .filter(|own| own.referrer.on_delete != OnDelete::Refuse && !is_seen(own)),
            );
        }
        let tables: Vec<_> = references.iter().map(|own| &own.access).collect();
        Ok(Self { before: Access::writes_so_far(connection, &tables).await?, references, tables })
    }

    /// A table that the delete has cascaded to, or may have. `deleted` gives the statement's own rows in a table.
    pub async fn end(
        self,
        connection: &mut PgConnection,
        deleted: impl Fn(&Name) -> u64,
    ) -> sqlx::Result<Option<Name>> {
        let after = Access::writes_so_far(connection, &self.tables).await?;
        let has_cascaded = |&(at, own): &(usize, &&Reference<'_>)| match (&self.before, &after) {
            (Some(before), Some(after)) if own.referrer.on_delete == OnDelete::Update => {
                after[at].updated > before[at].updated
            }
            (Some(before), Some(after)) => {
                after[at].deleted > before[at].deleted + deleted(&own.referrer.table)
            }
            _ => true,
        };
        Ok(self.references.iter().enumerate().find(has_cascaded).map(|(_, own)| own.referrer.table.clone()))
    }
}
