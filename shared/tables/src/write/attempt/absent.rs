//! Stored children that the file no longer has.

use std::collections::HashSet;

use model::target::Absent;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::sql::{self, all_of};
use crate::write::changes::{ChangeSet, Deletes};
use crate::write::deletion::{Capture, Reach};
use crate::write::frame::{Frame, Input};
use crate::write::rules::Change;
use crate::write::statement::delete::Chosen;
use crate::write::statement::found::Found;
use crate::write::statement::marks::unmarked;
use crate::write::statement::matching::{scope, table};
use crate::write::statement::places::Places;

/// All the unmarked children of the parents that give this array. None where absent children are kept.
pub async fn siblings(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    node: usize,
    parent: usize,
) -> sqlx::Result<Deletes> {
    let (own, above) = (&set.writer.plan.nodes[node], &set.tables[parent]);
    let mut parents = above.rows(&[Change::Keep, Change::Update]);
    parents.retain(|&p| set.batch.nodes[node].is_given(above.frame.rows[p]));
    if parents.is_empty() || own.absent == Absent::Keep {
        return Ok(Deletes::default());
    }
    let frame = links_to(set, node, parent, &parents);
    let siblings = read(connection, &frame, &parents, set.careful).await?;
    if set.careful && own.table.has_rules_or_policies {
        // Locking passes over the rows that a policy lets us delete but not update.
        return read(connection, &frame, &parents, false).await;
    }
    Ok(siblings)
}

async fn read(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    parents: &[usize],
    lock: bool,
) -> sqlx::Result<Deletes> {
    let everyone = Vec::from_iter(0..parents.len());
    let mut input = Input::new(frame, &everyone);
    let siblings = all_of(scope(&mut input).into_iter().chain(unmarked(frame.node())));
    let sql = format!(
        "SELECT array_agg(i.n), {} FROM {} CROSS JOIN LATERAL (SELECT {} FROM {} t WHERE {siblings} OFFSET 0 {}) s",
        Places::AGGREGATED,
        input.relation(),
        Places::SELECTED,
        table(input.node),
        if lock { "FOR NO KEY UPDATE" } else { "" },
    );
    let result = input.statement.fetch(connection, sql).await?;
    let parents = sql::numbers(&result, 0)?.into_iter().map(|n| parents[n]).collect();
    Ok(Deletes { parents, places: Places::read(&result, 1)? })
}

/// The siblings that no row of the file has found.
///
/// They were read before that search, and each is deleted only if it is still the same version. So it was there to be
/// found, and the file does not have its key.
pub fn not_found(siblings: Deletes, found: &Found) -> Deletes {
    let kept: HashSet<_> = found.rows.iter().map(|&row| found.places.get(row)).collect();
    let mut absent = Deletes::default();
    for at in (0..siblings.parents.len()).filter(|&at| !kept.contains(&siblings.places.get(at))) {
        absent.places.put(absent.parents.len(), siblings.places.get(at));
        absent.parents.push(siblings.parents[at]);
    }
    absent
}

pub async fn delete(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    node: usize,
    parent: usize,
) -> Result<(), Stop> {
    let Deletes { parents, places } = &set.tables[node].deletes;
    if parents.is_empty() {
        return Ok(());
    }
    let (frame, everyone) = (links_to(set, node, parent, parents), Vec::from_iter(0..parents.len()));
    let chosen = |relation: fn(&Input<'_>) -> String| {
        let mut input = Input::new(&frame, &everyone);
        let condition = places.in_scope(&mut input);
        let beside = Some(relation(&input));
        Chosen { statement: input.statement, beside, condition, recheck: None }
    };
    let reach = Reach::of(connection, set.writer, node, set.page.as_ref()).await?;
    let (shapes, mut capture) = (set.page.as_ref().map(|page| page.shapes.clone()), None);
    if let Some(shapes) = &shapes {
        let query = |selected: &str, lock: &str| {
            let Chosen { statement, beside, condition, .. } = chosen(|input| input.relation());
            let (rows, table) = (beside.unwrap_or_default(), table(frame.node()));
            (statement, format!("SELECT {selected} FROM {rows}, {table} t WHERE {condition} {lock}"))
        };
        let record_of = |place: usize| set.tables[parent].records[parents[place]] as u32;
        capture = Some(Capture::begin(connection, &reach, shapes, query, record_of).await?);
    }
    let counted = reach.delete(connection, chosen(|input| input.unnumbered_relation())).await?;
    if counted.deleted.rows < parents.len() && !set.careful {
        return Err(Stop::Raced);
    }
    if let (Some(capture), Some(page)) = (capture, &mut set.page) {
        capture.finish(connection, &counted, page).await?;
    }
    set.tally += counted.tally;
    Ok(())
}

/// A frame of children that hold nothing but their links to these rows.
fn links_to<'a>(set: &ChangeSet<'a>, node: usize, parent: usize, parents: &[usize]) -> Frame<'a> {
    let mut frame = Frame::empty(set.writer, node);
    set.link(&mut frame, parent, parents);
    frame
}
