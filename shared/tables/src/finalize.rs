//! Calling a target's `finalize` function.

use model::plan::Plan;
use model::{ImportId, Notice, Params};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::fault::{refusal, said};
use crate::sql::{Statement, qualified};
use crate::{Error, Fault, actor};

pub async fn call(
    connection: &mut PgConnection,
    plan: &Plan,
    import: ImportId,
    params: &Params,
) -> Result<(), Error> {
    let Some(function) = &plan.finalize else { return Ok(()) };
    let outcome = async {
        actor::enter(connection, &plan.actor).await?;
        crate::write::allow_scans(connection, true).await?;
        let mut statement = Statement::default();
        let sql = format!(
            "SELECT {}({}, {})",
            qualified(function),
            statement.bind(import),
            statement.bind(Json(params))
        );
        statement.execute(connection, sql).await?;
        // A deferred constraint that it broke would otherwise fail the COMMIT.
        sqlx::raw_sql("SET CONSTRAINTS ALL IMMEDIATE").execute(&mut *connection).await?;
        actor::leave(connection, &plan.actor).await?;
        crate::write::allow_scans(connection, false).await
    };
    outcome.await.map_err(|error| match (Fault::of(&error), refusal(&error)) {
        (Fault::Import(_), Some(refusal)) => {
            let message = format!("{function} failed: {}. Fix that, then retry the import.", said(refusal));
            Notice::new("finalize_failed", message).into()
        }
        _ => error.into(),
    })
}
