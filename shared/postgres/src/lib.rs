//! What all SQL needs, whether for the ledger or for the user's tables: the meaning of errors, quoting and encodings.

pub mod encoding;
pub mod fault;
mod quote;

pub use fault::{Fault, describe, is_misconfigured, is_out_of_connections, lost_session, unreadable};
pub use quote::{literal, qualified, quote};

pub async fn is_replica(connection: &mut sqlx::PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("select pg_is_in_recovery()").fetch_one(connection).await
}
