//! Whether the database needs a rest from all imports: a replica is behind, or the operator's query says so.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use ledger::Ledger;
use ledger::replicas::{self, Replay};
use model::import::{WaitReason, Waiting};
use postgres::Fault;
use sqlx::{AssertSqlSafe, PgConnection};
use tokio::sync::Mutex;

/// How long the steps of all imports share one reading.
const FRESH: Duration = Duration::from_millis(250);
/// Every step waits for a reading.
const TIMEOUT: Duration = Duration::from_secs(2);
const LONGEST_MESSAGE: usize = 500;

#[derive(Clone, Default)]
pub struct Brakes {
    max_replica_lag: Option<Duration>,
    throttle_query: Option<Arc<str>>,
    memory: Arc<Mutex<Memory>>,
}

#[derive(Default)]
struct Memory {
    last: Option<(Instant, Option<Waiting>)>,
    /// A position in the WAL that some replica had yet to replay, and when that was first seen.
    unreplayed: Option<(i64, Instant)>,
}

impl Brakes {
    pub fn new(max_replica_lag: Option<Duration>, throttle_query: Option<&str>) -> Self {
        Self { max_replica_lag, throttle_query: throttle_query.map(Arc::from), ..Self::default() }
    }

    /// Why no work should start now, if none should.
    pub async fn read(&self, ledger: &Ledger) -> sqlx::Result<Option<Waiting>> {
        let mut memory = self.memory.lock().await;
        if let Some((_, brake)) = memory.last.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(brake.clone());
        }
        let (ledger, mut brake) = (ledger.with_timeout(TIMEOUT), None);
        if let Some(most) = self.max_replica_lag {
            let replay = ledger.transact(replicas::replay).await?;
            brake = (memory.lag(&replay, Instant::now()) > most).then(|| {
                let message =
                    format!("A replica is further behind than LONGSHORE_MAX_REPLICA_LAG ({most:?}).");
                Waiting::new(WaitReason::ReplicaLag, message)
            });
        }
        if let Some(query) = &self.throttle_query {
            brake = throttle(&ledger, query).await?.or(brake);
        }
        memory.last = Some((Instant::now(), brake.clone()));
        Ok(brake)
    }
}

impl Memory {
    /// A replica that has stopped answering reports nothing, so it is also timed from here.
    fn lag(&mut self, replay: &Replay, now: Instant) -> Duration {
        let is_ahead = |position| replay.replayed.is_some_and(|replayed| position > replayed);
        let mut marks = self.unreplayed.into_iter().chain([(replay.flushed, now)]);
        self.unreplayed = marks.find(|&(position, _)| is_ahead(position));
        replay.reported_lag.max(self.unreplayed.map_or(Duration::ZERO, |(_, since)| now - since))
    }
}

/// A query that fails holds imports too: nobody knows what it would have said.
async fn throttle(ledger: &Ledger, query: &Arc<str>) -> sqlx::Result<Option<Waiting>> {
    let message = match ledger.transact(async |db| first_text(db, query.clone()).await).await {
        Ok(text) => text,
        Err(error) if Fault::of(&error) == Fault::Outage && !is_refused_write(&error) => return Err(error),
        Err(sqlx::Error::ColumnDecode { .. } | sqlx::Error::ColumnIndexOutOfBounds { .. }) => Some(
            "LONGSHORE_THROTTLE_QUERY must give a text in its first column, or no row. Correct it."
                .to_owned(),
        ),
        Err(error) => {
            Some(format!("LONGSHORE_THROTTLE_QUERY failed: {}. Correct it.", postgres::describe(&error)))
        }
    };
    let shortened = |text: String| text.chars().take(LONGEST_MESSAGE).collect::<String>();
    Ok(message.map(|text| Waiting::new(WaitReason::Throttled, shortened(text))))
}

fn is_refused_write(error: &sqlx::Error) -> bool {
    postgres::fault::refusal(error).is_some_and(|refusal| refusal.code() == postgres::fault::READ_ONLY)
}

async fn first_text(connection: &mut PgConnection, query: Arc<str>) -> sqlx::Result<Option<String>> {
    sqlx::raw_sql("SET TRANSACTION READ ONLY; SET LOCAL enable_seqscan TO DEFAULT")
        .execute(&mut *connection)
        .await?;
    let mut rows =
        sqlx::query_scalar::<_, Option<String>>(AssertSqlSafe(query)).persistent(false).fetch(connection);
    let mut first = None;
    while let Some(text) = rows.try_next().await? {
        first = first.or(text.filter(|text| !text.trim().is_empty()));
    }
    Ok(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_replica_falls_behind_until_it_replays_or_leaves() {
        let (mut memory, start) = (Memory::default(), Instant::now());
        let mut lag = |second, flushed, replayed| {
            let replay = Replay { flushed, replayed, reported_lag: Duration::ZERO };
            memory.lag(&replay, start + Duration::from_secs(second)).as_secs()
        };
        assert_eq!([lag(0, 10, Some(10)), lag(60, 20, Some(10)), lag(65, 30, Some(10))], [0, 0, 5]);
        assert_eq!([lag(66, 40, Some(20)), lag(68, 40, Some(30)), lag(69, 40, None)], [0, 2, 0]);
    }
}
