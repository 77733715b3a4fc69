//! The part of staging that needs the server: values of types that only it can read, and keys.

mod characters;
mod keys;
mod values;

use model::batch::Batch;
use model::options::Options;
use model::plan::{Matching, Plan};
use model::reject::Reject;
use sqlx::PgConnection;

use crate::actor;
pub use characters::check_characters;
use keys::key_digests;
pub(crate) use keys::push_key_part;
use values::check_column;
pub(crate) use values::read_constant;

/// Rejects the records with values that their columns' types refuse.
///
/// Gives a 16-byte digest of each record's key, equal where the database holds keys equal, and zero where the
/// key is unreadable. With no key there are none.
pub async fn check(
    connection: &mut PgConnection,
    plan: &Plan,
    options: &Options,
    batch: &mut Batch,
    rejects: &mut Vec<Reject>,
) -> sqlx::Result<Vec<u8>> {
    if let Some(zone) = &options.timezone {
        sqlx::query("select set_config('timezone', $1, true)").bind(zone).execute(&mut *connection).await?;
    }
    actor::set(connection, &plan.actor.settings).await?;
    for node in 0..plan.nodes.len() {
        for column in plan.nodes[node].columns_where(|fill| fill.is_staged()) {
            check_column(connection, plan, batch, (node, column), rejects).await?;
        }
    }
    if plan.root().matching == Matching::Append {
        return Ok(Vec::new());
    }
    key_digests(connection, plan, batch).await
}
