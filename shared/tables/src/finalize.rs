//! Calling a target's `finalize` function.

use model::plan::Plan;
use model::{ImportId, Notice, Params};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::fault::{refusal, said};
use crate::sql::{Statement, qualified};
use crate::{Error, Fault, scans};

pub async fn call(
    connection: &mut PgConnection,
    plan: &Plan,
    import: ImportId,
    params: &Params,
) -> Result<(), Error> {
    let Some(function) = &plan.finalize else { return Ok(()) };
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
    outcome.await.map_err(|error| match (Fault::of(&error), refusal(&error)) {
        (Fault::Import(_), Some(refusal)) => {
            let message = format!("{function} failed: {}. Fix that, then retry the import.", said(refusal));
            Notice::new("finalize_failed", message).into()
        }
        _ => error.into(),
    })
}
