//! Finding stored rows, and locking them.

use model::options::Mode;
use model::plan::Matching;
use model::reject::Code;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::write::changes::ChangeSet;
use crate::write::frame::Frame;
use crate::write::journaling;
use crate::write::rules::{Change, Verdict, decide};
use crate::write::statement::found::Found;
use crate::write::statement::{fetch, probe};

pub async fn find(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    node: usize,
    picks: &[usize],
) -> Result<Found, Stop> {
    let (frame, own) = (&set.tables[node].frame, &set.writer.plan.nodes[node]);
    let (table, mode) = (&own.table, set.writer.options.mode());
    let only_adds =
        mode == Mode::Append || mode == Mode::Insert && set.writer.plan.root().soft_delete().is_none();
    // A lock takes the UPDATE privilege, which a role that only adds rows need not have.
    let lock = set.careful && !only_adds;
    // What a trigger changes is read by the update itself.
    let page = set.page.as_ref().filter(|_| !table.has_before_trigger && !only_adds);
    let journaled =
        page.map(|page| journaling::updated_columns(&page.shapes[node], frame)).unwrap_or_default();
    let found = read(connection, frame, picks, lock, &journaled).await?;
    if !lock || !table.has_rules_or_policies || found.rows.len() == picks.len() {
        return Ok(found);
    }
    // Locking passes over the rows that a policy lets us read but not update. They must not be taken for new.
    let mut visible = read(connection, frame, picks, false, &[]).await?;
    if visible.rows != found.rows {
        let changed = visible.rows_with(|verdict| decide(own, mode, Some(verdict)) == Change::Update);
        let locked = read(connection, frame, &changed, true, &[]).await?;
        if locked.rows != changed {
            let message = format!("A policy of {} does not let the stored row be updated", table.name);
            return Err(Stop::Unfit(Code::Policy, message));
        }
        visible.revise(&locked);
    }
    Ok(visible)
}

/// By the cheapest way that is open. They all give the same answer.
async fn read(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    lock: bool,
    journaled: &[usize],
) -> sqlx::Result<Found> {
    let is_keyless = frame.node().matching == Matching::Append;
    if picks.is_empty() || is_keyless || probe::is_all_new(connection, frame, picks).await? {
        return Ok(Found::default());
    }
    let Some(key) = fetch::key_column(frame.node()).filter(|_| !lock) else {
        return probe::probe(connection, frame, picks, lock).await;
    };
    let mut found = fetch::fetch(connection, frame, picks, key, journaled).await?;
    let unknown = found.rows_with(|verdict| verdict == Verdict::Unknown);
    if !unknown.is_empty() {
        found.revise(&probe::probe(connection, frame, &unknown, false).await?);
    }
    Ok(found)
}

/// Locks these rows and those above them, before their children are written. Otherwise a row that was only read
/// could be deleted, or pass to another tenant, and a child be written under whatever has its id by then.
///
/// False if all were held already.
pub async fn hold(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    node: usize,
    rows: Vec<usize>,
) -> Result<bool, Stop> {
    let (mut next, mut unheld) = (Some((node, rows)).filter(|_| !set.careful), Vec::new());
    while let Some((node, mut rows)) = next {
        let table = &mut set.tables[node];
        rows.retain(|&row| !std::mem::replace(&mut table.is_held[row], true));
        rows.sort_unstable();
        let above = |parent| (parent, rows.iter().map(|&row| table.parents[row]).collect());
        next = set.writer.plan.nodes[node].parent.map(above);
        unheld.push((node, rows));
    }
    unheld.retain(|(_, rows)| !rows.is_empty());
    // Parents first, as applications take them.
    for (node, rows) in unheld.iter().rev() {
        let table = &set.tables[*node];
        if !probe::lock(connection, &table.frame, rows, &table.places).await? {
            return Err(Stop::Raced);
        }
    }
    Ok(!unheld.is_empty())
}
