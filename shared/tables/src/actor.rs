//! Working as a target's role, with its settings. For a target with neither, nothing is sent.
//!
//! Whoever enters leaves again before the ledger is touched, and only after deferred triggers have fired. After an
//! error there is no need: the rollback takes the role back.

use model::plan::Actor;
use sqlx::PgConnection;

pub async fn enter(connection: &mut PgConnection, actor: &Actor) -> sqlx::Result<()> {
    let mut all = actor.settings.clone();
    all.extend(actor.role.clone().map(|role| ("role".to_owned(), role)));
    set(connection, &all).await
}

/// The settings stay until the transaction ends, as none that a target may give bears on the ledger.
pub async fn leave(connection: &mut PgConnection, actor: &Actor) -> sqlx::Result<()> {
    if actor.role.is_some() {
        sqlx::raw_sql("SET LOCAL role TO DEFAULT").execute(connection).await?;
    }
    Ok(())
}

/// For the rest of the transaction.
pub async fn set(connection: &mut PgConnection, settings: &[(String, String)]) -> sqlx::Result<()> {
    if settings.is_empty() {
        return Ok(());
    }
    let (names, values): (Vec<_>, Vec<_>) = settings.iter().cloned().unzip();
    let sql = "select set_config(name, value, true) from unnest($1::text[], $2::text[]) s (name, value)";
    sqlx::query(sql).bind(names).bind(values).execute(connection).await.map(drop)
}
