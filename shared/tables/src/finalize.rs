//! Calling a target's `finalize` function, or all those of a set.

use model::catalog::Name;
use model::plan::Plan;
use model::{Code, ImportId, Notice, Params};
use postgres::Fault;
use postgres::fault::{redacted, refusal, said};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::sql::{Statement, qualified};
use crate::{Error, scans};

/// `is_last_try` is as for a [`Writer`](crate::write::Writer).
pub async fn call(
    connection: &mut PgConnection,
    plan: &Plan,
    import: ImportId,
    params: &Params,
    is_last_try: bool,
) -> Result<(), Error> {
    for function in plan.finalizers() {
        call_one(connection, plan, function, (import, params), is_last_try).await?;
    }
    Ok(())
}

async fn call_one(
    connection: &mut PgConnection,
    plan: &Plan,
    function: &Name,
    (import, params): (ImportId, &Params),
    is_last_try: bool,
) -> Result<(), Error> {
    let outcome = async {
        scans::begin_write(connection, &plan.actor).await?;
        let mut statement = Statement::default();
        let sql = format!(
            "SELECT {}({}, {})",
            qualified(function),
            statement.bind(import),
            statement.bind(Json(params))
        );
        statement.execute(connection, sql).await?;
        scans::end_write(connection, &plan.actor).await
    };
    outcome.await.map_err(|error| {
        let is_lasting = match Fault::of(&error) {
            Fault::RaisedConflict(_) => is_last_try,
            fault => matches!(fault, Fault::Import(_)),
        };
        let Some(refusal) = refusal(&error).filter(|_| is_lasting) else { return error.into() };
        let message = format!("{function} failed: {}. Fix that, then retry the import.", said(refusal));
        Notice::new(Code::FinalizeFailed, message).caused_by(redacted(&error)).into()
    })
}
