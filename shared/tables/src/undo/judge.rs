//! Locking a part's stored rows, and saying what is to become of each.

use model::cells::Cell;
use model::journal::Action;
use sqlx::PgConnection;

use super::conflict::Cause;
use super::rows::Rows;
use crate::journal::{Found, journaled};
use crate::sql::{self, Statement, join};

pub enum Verdict {
    /// It is as the import left it.
    Due,
    /// It is as it was before the import, or was never written.
    Settled,
    Conflict(Cause),
}

pub struct Judged {
    /// For each pick.
    pub verdicts: Vec<Verdict>,
    /// Its values are the `referenced` columns.
    pub found: Found,
    /// The columns that other rows may refer to.
    pub referenced: Vec<usize>,
}

pub async fn judge(connection: &mut PgConnection, rows: &Rows<'_>) -> sqlx::Result<Judged> {
    let (action, table) = (rows.part.action, &rows.shape.table);
    let names = rows.references().into_iter().flat_map(|reference| &reference.referrer.referenced);
    let mut referenced: Vec<_> = names.filter_map(|name| table.position(name)).collect();
    referenced.sort_unstable();
    referenced.dedup();
    let mut found = Found::default();
    let lock =
        if action == Action::Insert || !referenced.is_empty() { "FOR UPDATE" } else { "FOR NO KEY UPDATE" };
    for lock in rows.surroundings.access.readings(lock) {
        found = read(connection, rows, &referenced, lock).await?;
    }
    let (is_as_before, differing) =
        (found.values.pop().unwrap_or_default(), found.values.pop().unwrap_or_default());
    let missing = || match action {
        Action::Insert => Verdict::Settled,
        Action::Delete => Verdict::Due,
        Action::Update | Action::Mark | Action::Keep => Verdict::Conflict(Cause::Gone),
    };
    let mut verdicts: Vec<_> = rows.picks.iter().map(|_| missing()).collect();
    for (at, &place) in found.places.iter().enumerate() {
        let listed = String::from_utf8_lossy(differing.get(at).value().unwrap_or_default());
        let columns: Vec<_> = listed.split(',').filter_map(|column| column.parse().ok()).collect();
        verdicts[place] = match (action, columns.is_empty()) {
            (Action::Delete | Action::Keep, true) => Verdict::Settled,
            (Action::Delete, false) => Verdict::Conflict(Cause::Replaced(columns)),
            (_, true) => Verdict::Due,
            _ if is_as_before.get(at) == Cell::Value(&[1]) => Verdict::Settled,
            _ => Verdict::Conflict(Cause::Changed(columns)),
        };
    }
    if matches!(action, Action::Delete | Action::Insert) && found.len() < rows.picks.len() {
        find_by_other_indexes(connection, rows, &found, &mut verdicts).await?;
    }
    Ok(Judged { verdicts, found, referenced })
}

/// After the `referenced` columns come a list of those that differ, and whether an updated row is as it was before.
async fn read(
    connection: &mut PgConnection,
    rows: &Rows<'_>,
    referenced: &[usize],
    lock: &str,
) -> sqlx::Result<Found> {
    let mut statement = Statement::default();
    let mut given = rows.given(&mut statement);
    let listed = rows
        .differences(&mut given)
        .into_iter()
        .map(|(column, differs)| format!("CASE WHEN {differs} THEN {column} END"));
    let differing = format!("array_to_string(ARRAY[{}]::int4[], ',')", join(listed, ", ", ""));
    let is_as_before = match rows.part.action {
        Action::Update | Action::Mark => {
            format!("NOT ({})", join(rows.differences_from_old(&mut given), " OR ", "false"))
        }
        _ => "false".to_owned(),
    };
    let values = referenced.iter().map(|&column| journaled(&rows.shape.table.columns[column]));
    let (selected, source) = (Found::selecting(values.chain([differing, is_as_before])), given.stored_row());
    let sql = format!(
        "SELECT s.* FROM {} CROSS JOIN LATERAL (SELECT {selected} {source} {lock}) s",
        given.relation.numbered()
    );
    Ok(Found::read(connection, statement, sql, usize::MAX).await?.unwrap_or_default())
}

/// For the rows that their identity does not lead to. Deleted ones may all have been added again under new ids, and the
/// database would refuse them one at a time. An inserted one is not gone while a row has its key.
async fn find_by_other_indexes(
    connection: &mut PgConnection,
    rows: &Rows<'_>,
    found: &Found,
    verdicts: &mut [Verdict],
) -> sqlx::Result<()> {
    for (place, index) in Vec::from_iter(rows.shape.table.all_unique_indexes()) {
        let has_all = |columns: &[usize]| columns.iter().all(|&column| rows.part.values(column).is_some());
        let (columns, shape) = (index.used_columns(), rows.shape);
        let cause = match rows.part.action {
            _ if place == shape.index => continue,
            Action::Delete if index.predicate.is_none() && has_all(&columns) => Cause::Clashes(place),
            Action::Insert if columns.iter().all(|column| shape.labels().contains(column)) => {
                Cause::Changed(shape.identity())
            }
            _ => continue,
        };
        let mut statement = Statement::default();
        let mut given = rows.given(&mut statement);
        let source = given.stored_row_by(place);
        let sql = format!(
            "SELECT array_agg(i.n) FROM {} CROSS JOIN LATERAL (SELECT {source}) s",
            given.relation.numbered()
        );
        for pick in sql::numbers(&statement.fetch(connection, sql).await?, 0)? {
            if found.places.binary_search(&pick).is_err() && !matches!(verdicts[pick], Verdict::Conflict(_)) {
                verdicts[pick] = Verdict::Conflict(cause.clone());
            }
        }
    }
    Ok(())
}
