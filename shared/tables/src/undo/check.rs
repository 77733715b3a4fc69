//! Whether a journal can be taken back: its tables are as they were, and the role may write them.

use model::journal::Summary;
use model::plan::Plan;
use model::{Code, Notice};
use sqlx::PgConnection;

use crate::resolve::{Advice, Needs};
use crate::sql::{join, quote};
use crate::{Error, catalog};

/// Fails if one of the journal's tables is not as it was. After an undo's writes, their locks keep the answer true.
pub async fn ensure_unaltered(connection: &mut PgConnection, journal: &Summary) -> Result<(), Error> {
    let names: Vec<_> = journal.tables.values().map(|table| &table.name).collect();
    for (table, now) in journal.tables.values().zip(catalog::signatures(connection, &names).await?) {
        let message = match now {
            Some(now) if now == table.signature => continue,
            Some(_) => format!(
                "Table {} has been altered since the import, so its old values may no longer fit. Put its \
                 columns, unique indexes, rules and row-level security back as they were, or read the import's \
                 changes and mend the rows yourself.",
                table.name
            ),
            None => format!(
                "Table {} has been dropped or renamed since the import. Give it its name back, or read the \
                 import's changes and mend the rows yourself.",
                table.name
            ),
        };
        return Err(Notice::new(Code::TableChanged, message).into());
    }
    Ok(())
}

/// Fails unless `plan`, of the target as it is now, can undo an import that had the plan `then`.
pub async fn ensure_possible(
    connection: &mut PgConnection,
    plan: &Plan,
    then: &Plan,
    journal: &Summary,
) -> Result<(), Error> {
    let now = plan.root_tables();
    if let Some(root) = then.root_tables().into_iter().find(|root| !now.contains(root)) {
        let now = join(now.iter().map(ToString::to_string), ", ", "no such table");
        let message = format!(
            "The import wrote table {root}, and its target now names {now}. Point the target at {root} again."
        );
        return Err(Notice::new(Code::TableChanged, message).into());
    }
    let role = match plan.actor.role.clone() {
        Some(role) => role,
        None => sqlx::query_scalar("select current_user::text").fetch_one(&mut *connection).await?,
    };
    let grants: Vec<_> =
        needs(plan, journal).lacking(connection, &role).await?.into_values().flatten().collect();
    if grants.is_empty() {
        return Ok(());
    }
    let message = format!("Undoing this import needs grants that role {} lacks.", quote(&role));
    Err(Notice::new(Code::PermissionDenied, Advice { message, statements: grants }.to_string()).into())
}

fn needs(plan: &Plan, journal: &Summary) -> Needs {
    let mut needs = Needs::default();
    for table in journal.tables.values() {
        let privileges = [
            (true, "SELECT", "TABLE"),
            (table.inserted > 0, "DELETE", "TABLE"),
            (table.updated + table.marked > 0, "UPDATE", "COLUMN"),
            (table.deleted > 0, "INSERT", "COLUMN"),
        ];
        for (_, privilege, kind) in privileges.into_iter().filter(|(is_needed, ..)| *is_needed) {
            needs.add_in_schema(privilege, kind, &table.name);
        }
    }
    needs.add_finalize(plan);
    needs
}
