//! Imports that share a lane commit in the order in which they were accepted.
//!
//! That order is one for all lanes, so imports that each have several cannot wait for each other.

use model::ImportId;
use sqlx::PgConnection;

use crate::Entry;

/// Until the commit, so that the imports of a lane become visible in the order of their times.
///
/// A set may have more lanes than a transaction can have locks, so it keeps all other imports from joining any.
pub(crate) async fn join(
    connection: &mut PgConnection,
    lane: Option<&str>,
    is_set: bool,
) -> sqlx::Result<()> {
    let query = match lane {
        _ if is_set => sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore lanes', 0))"),
        Some(lane) => sqlx::query(
            "select pg_advisory_xact_lock_shared(hashtextextended('longshore lanes', 0)),
                    pg_advisory_xact_lock(hashtextextended('longshore accept ' || $1, 0))",
        )
        .bind(lane),
        None => return Ok(()),
    };
    query.execute(connection).await.map(drop)
}

/// For each of its lanes, the first import that has not ended.
pub async fn heads(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Vec<ImportId>> {
    let lanes: Vec<_> = entry.lane.iter().chain(entry.lanes.iter().flatten()).map(String::as_str).collect();
    if lanes.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_scalar(
"select distinct head.id from unnest($1::text[]) name, lateral (
             (select created_at, id from longshore.imports where lane = name and finished_at is null order by 1, 2 limit 1)
             union all
             (select created_at, id from longshore.imports
              where lanes is not null and finished_at is null and name = any (lanes) order by 1, 2 limit 1)
             order by 1, 2 limit 1) head",
);
    query.bind(lanes).fetch_all(connection).await
}
