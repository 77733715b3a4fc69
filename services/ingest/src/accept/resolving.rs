//! From a target's name to its plan, with a refusal where that fails.

use ledger::targets;
use model::catalog::Name;
use model::names::shown;
use model::options::Options;
use model::plan::Plan;
use model::target::Target;
use model::{Code, Notice, Params};
use postgres::Fault;
use sqlx::{Connection, PgConnection};
use tables::resolve::{Grants, Mistake, Resolved};

use crate::digest::digest;
use crate::refusal::{Answer, Refusal};

/// What a request comes to, for one table or for a set.
pub struct Planned {
    /// The target's, or the one that a table or a schema stands for.
    pub name: String,
    pub plan: Plan,
    /// As their columns spell them.
    pub params: Params,
    pub lane: Option<String>,
    pub lanes: Option<Vec<String>>,
    pub warnings: Vec<Notice>,
}

pub fn lane(table: &Name, params: &Params) -> String {
    digest(&(table, params))
}

pub async fn stored_target(connection: &mut PgConnection, name: &str) -> Answer<targets::Stored> {
    match targets::get(connection, name).await {
        Err(sqlx::Error::Decode(_)) => Err(Refusal::new(
            Code::UnreadableTarget,
            format!(
                "Target {} is damaged, or from a newer version. Have the admin apply its file again.",
                shown(name)
            ),
        )),
        stored => stored?.ok_or_else(|| unknown_target(name)),
    }
}

pub fn unknown_target(name: &str) -> Refusal {
    let message =
        format!("There is no target {}. `longshore target list` shows those there are.", shown(name));
    Refusal::new(Code::UnknownTarget, message)
}

/// Checks a target against the catalog. If a lock on one of its tables prevents that, the refusal names it.
pub async fn resolve(
    connection: &mut PgConnection,
    target: &Target,
    options: &Options,
    params: Option<&Params>,
    grants: Grants,
) -> Answer<Result<Resolved, Vec<Mistake>>> {
    let mut savepoint = connection.begin().await?;
    match tables::resolve::resolve(&mut savepoint, target, options, params, grants).await {
        Ok(resolved) => Ok(savepoint.commit().await.map(|()| resolved)?),
        Err(error) if Fault::of(&error) == Fault::Conflict => {
            savepoint.rollback().await?;
            let lock = tables::locks::on_tables_of(connection, target).await?;
            Err(lock.map_or_else(|| error.into(), Refusal::from))
        }
        Err(error) => Err(Refusal::of_target(error)),
    }
}

pub fn refuse(mistakes: &[Mistake], is_stored: bool) -> Refusal {
    let detail = mistakes.iter().map(|mistake| mistake.advice.to_string()).collect::<Vec<_>>().join("\n");
    match mistakes.first().and_then(|mistake| mistake.path.first()).map(String::as_str) {
        Some("table") if !is_stored => Refusal::new(Code::UnknownTable, detail),
        Some("options") => {
            // The remedy for a wrong `map.COLUMN` is to leave it out.
            let wrong = mistakes.iter().filter_map(|mistake| match &mistake.path[..] {
                [first, name, ..] if first == "options" && name != "map" => Some(name.as_str()),
                _ => None,
            });
            Refusal::from(wrong.fold(Notice::new(Code::InvalidOption, detail), Notice::ask_for))
        }
        _ if mistakes.iter().all(|mistake| mistake.is_params) => Refusal::new(Code::InvalidParam, detail),
        _ => Refusal::new(Code::InvalidTarget, format!("The target no longer fits the database. {detail}")),
    }
}
