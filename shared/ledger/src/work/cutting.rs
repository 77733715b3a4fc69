//! Which ingest process cuts which import.
//!
//! The lease only saves work. Two cutters at once would send the same chunks, and each is staged once.

use std::time::Duration;

use model::ImportId;
use sqlx::PgConnection;

use crate::{Entry, Owner, imports};

pub const LEASE: Duration = Duration::from_secs(6);
/// The imports that one ingest cuts at once.
pub const AT_ONCE: usize = 16;
/// The most chunks that an ingest holds for one import, if it cuts no other.
pub const WIDEST: usize = 24;

/// The chunks that each import may have in flight, where an ingest cuts `imports` and they share its `width`.
pub fn window(width: usize, imports: usize) -> usize {
    (width / imports.max(1)).max(2)
}

/// Takes an import that has chunks still to be staged and no live cutter. Clients with none being cut go first.
pub async fn claim(connection: &mut PgConnection, owner: Owner) -> sqlx::Result<Option<Entry>> {
    let query = sqlx::query_scalar(
        "with busy as materialized (
             select client from longshore.imports where finished_at is null and cutter_until > now()
         )
         update longshore.imports i set cutter_until = now() + make_interval(secs => $1)
         where id = (
             select id from longshore.imports o
             where finished_at is null and stop is null and hold is null and original is not null
               and owner is not distinct from $2 and plan_version <= $3
               and (restaging or status in ('queued', 'staging') and not duplicates_settled
                    and (chunks is null or chunks > (select count(*) from longshore.chunks where import_id = o.id)))
               and (cutter_until is null or cutter_until < now())
             order by (select count(*) from busy where busy.client = o.client), created_at
             limit 1 for no key update skip locked
         )
         returning to_jsonb(i)",
    );
    imports::one(
        connection,
        query.bind(LEASE.as_secs_f64()).bind(owner.id()).bind(model::version::PLAN as i32),
    )
    .await
}

/// Sets the lease to run out after this long. False if there is no more cutting to do.
pub async fn lease(connection: &mut PgConnection, id: ImportId, time: Duration) -> sqlx::Result<bool> {
    let query = sqlx::query(
        "update longshore.imports set cutter_until = now() + make_interval(secs => $2)
         where id = $1 and (status in ('queued', 'staging') or restaging) and stop is null",
    );
    Ok(query.bind(id).bind(time.as_secs_f64()).execute(connection).await?.rows_affected() == 1)
}
