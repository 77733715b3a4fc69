//! The rows that refer to those which an undo would delete, or take a value from.

use std::collections::HashMap;

use model::catalog::Name;
use model::journal::Action;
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
    let is_in_step = |table: &Name| {
        step.iter().any(|(rows, _)| rows.part.action == Action::Insert && rows.shape.table.name == *table)
    };
    let references = || step.iter().flat_map(|(rows, _)| &rows.surroundings.references);
    for (rows, judged) in
        step.iter().filter(|_| references().any(|reference| is_in_step(&reference.referrer.table)))
    {
        let entry = |at: usize| (judged.found.slot(at), rows.record(rows.picks[judged.found.places[at]]));
        doomed.extend(due(judged).into_iter().map(entry));
    }
    for (rows, judged) in step {
        for reference in rows.references() {
            let (table, mut picks) = (&reference.referrer.table, due(judged));
            picks.retain(|&at| rows.would_harm(rows.picks[judged.found.places[at]], reference));
            if picks.is_empty() || !reference.access.can_read {
                continue;
            }
            let referring = read(connection, (rows, judged), &picks, reference, is_in_step(table)).await?;
            for (at, &place) in referring.places.iter().enumerate() {
                let row = rows.picks[judged.found.places[picks[place]]];
                let conflict = rows.conflict(row, Cause::Referenced(table.clone()));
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

/// Watches a write for cascades into rows that [`holds`] could not see, or that came since for want of a lock.
pub struct Watch<'a> {
    deletes: bool,
    references: Vec<&'a Reference<'a>>,
    tables: Vec<&'a Access>,
    before: Option<Vec<TableCounts>>,
}

impl<'a> Watch<'a> {
    pub async fn begin(connection: &mut PgConnection, step: &[Rows<'a>]) -> sqlx::Result<Self> {
        let deletes = step.iter().any(|rows| rows.part.action == Action::Insert);
        let mut references = Vec::new();
        for rows @ Rows { surroundings, .. } in step {
            let is_locked = surroundings.access.can_lock && !surroundings.access.is_filtered;
            let is_seen = |own: &Reference<'_>| is_locked && own.access.can_read && !own.access.is_filtered;
            let acts = |own: &Reference<'_>| !deletes || own.referrer.on_delete != OnDelete::Refuse;
            references.extend(rows.references().into_iter().filter(|own| acts(own) && !is_seen(own)));
        }
        let tables: Vec<_> = references.iter().map(|own| &own.access).collect();
        Ok(Self { before: Access::writes_so_far(connection, &tables).await?, deletes, references, tables })
    }

    /// A table that the write has cascaded to, or may have. `written` gives the statement's own rows in a table.
    pub async fn end(
        self,
        connection: &mut PgConnection,
        written: impl Fn(&Name) -> u64,
    ) -> sqlx::Result<Option<Name>> {
        let after = Access::writes_so_far(connection, &self.tables).await?;
        let has_cascaded = |&(at, own): &(usize, &&Reference<'_>)| match (&self.before, &after) {
            (Some(before), Some(after)) if !self.deletes => {
                after[at].updated > before[at].updated + written(&own.referrer.table)
            }
            (Some(before), Some(after)) if own.referrer.on_delete == OnDelete::Update => {
                after[at].updated > before[at].updated
            }
            (Some(before), Some(after)) => {
                after[at].deleted > before[at].deleted + written(&own.referrer.table)
            }
            _ => true,
        };
        Ok(self.references.iter().enumerate().find(has_cascaded).map(|(_, own)| own.referrer.table.clone()))
    }
}
