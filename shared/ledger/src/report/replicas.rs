//! How far the database's streaming replicas are behind.

use std::time::Duration;

use sqlx::PgConnection;

/// The positions are in the WAL.
pub struct Replay {
    /// How far the primary has written.
    pub flushed: i64,
    /// How far the slowest replica has replayed. None if there is none, or the login may not see it.
    pub replayed: Option<i64>,
    /// The longest lag that a replica with WAL left to replay has reported.
    pub reported_lag: Duration,
}

/// A logical subscriber is left out: it need not move on while its own tables are quiet.
pub async fn replay(connection: &mut PgConnection) -> sqlx::Result<Replay> {
    let query = sqlx::query_as(
        "select (pg_current_wal_flush_lsn() - '0/0')::bigint, (min(replay_lsn) - '0/0')::bigint,
                extract(epoch from max(replay_lag) filter (where replay_lsn < sent_lsn))::float8
         from pg_stat_replication r
         where state in ('catchup', 'streaming') and replay_lsn is not null
           and not exists (select from pg_replication_slots where active_pid = r.pid and slot_type = 'logical')",
    );
    let (flushed, replayed, seconds): (_, _, Option<f64>) = query.fetch_one(connection).await?;
    let reported_lag = Duration::try_from_secs_f64(seconds.unwrap_or_default()).unwrap_or_default();
    Ok(Replay { flushed, replayed, reported_lag })
}
