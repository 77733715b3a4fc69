//! How many records all processes have staged and committed lately.
//!
//! It is noted in the statements that raise an import's progress, so a chunk's transaction does nothing for it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

const STEP_SECONDS: i32 = 10;
/// Fifteen minutes.
const STEPS: i32 = 90;

/// The present step. It divides by [`STEP_SECONDS`].
macro_rules! step {
    () => {
        "floor(extract(epoch from now()) / 10)::bigint"
    };
}

/// A statement that adds to the present step. It is given the end of a `select` of records staged and committed.
macro_rules! note {
    ($amounts:literal) => {
        concat!(
            "insert into longshore.throughput as t select ",
            crate::throughput::step!(),
            ", pg_backend_pid(), ",
            $amounts,
            " on conflict (step, backend) do update
              set staged = t.staged + excluded.staged, committed = t.committed + excluded.committed"
        )
    };
}
pub(crate) use {note, step};

#[derive(Debug, Serialize, ToSchema)]
pub struct Throughput {
    pub step_seconds: i32,
    /// Oldest first, with none left out. The last is still under way.
    pub points: Vec<Point>,
}

/// The records dealt with in one step.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Point {
    /// The step's start.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub staged: u64,
    pub committed: u64,
}

pub async fn read(connection: &mut PgConnection) -> sqlx::Result<Throughput> {
    let query = sqlx::query_scalar(concat!(
        "select to_jsonb(point) from (select ",
        step!(),
        " as last) present, generate_series(last - $1 + 1, last) steps (number), lateral (
             select to_timestamp(number * $2) as at,
                    coalesce(sum(staged), 0) as staged, coalesce(sum(committed), 0) as committed
             from longshore.throughput where step = number
         ) point order by number"
    ));
    let points: Vec<Json<Point>> = query.bind(STEPS).bind(STEP_SECONDS).fetch_all(connection).await?;
    Ok(Throughput {
        step_seconds: STEP_SECONDS,
        points: points.into_iter().map(|Json(point)| point).collect(),
    })
}

/// Deletes the steps that are no longer shown.
pub async fn forget_old(connection: &mut PgConnection) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        "delete from longshore.throughput where ctid = any (array(
             select ctid from longshore.throughput where step < ",
        step!(),
        " - $1 for update skip locked))"
    ));
    query.bind(STEPS).execute(connection).await.map(drop)
}
