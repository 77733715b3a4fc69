//! Checking a request against its caller, its target and the catalog.

use ledger::admission::NewImport;
use ledger::targets;
use model::kind::Task;
use model::names::{shown, suggestion};
use model::options::{self, Commit, Options};
use model::target::Target;
use model::{Code, Notice, Params};
use postgres::Fault;
use sqlx::{Connection, PgConnection};
use tables::resolve::{Grants, Mistake, Resolved};
use uuid::Uuid;

use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};

/// Nothing is written. The caller has been permitted what it asks.
pub async fn prepare(
    connection: &mut PgConnection,
    caller: &Caller,
    mut ask: Ask,
    task: Task,
) -> Answer<NewImport> {
    let (target, target_version) = find_target(connection, &ask).await?;
    ensure_version(&ask, target_version)?;
    caller.permit_for(&target, &ask)?;
    caller.pin(&mut ask.params, |name| target.params.contains(name));
    let mut options = Options::default();
    for (name, text) in options::pairs(&target.options).iter().chain(&ask.request.options) {
        options.set(name, text)?;
    }
    check_params(&target, &ask.params)?;
    if !target.once.is_empty() {
        options.commit = Some(Commit::Atomic);
    }
    let mut grants = Grants::Checked;
    if let Task::Undo { .. } = task {
        (options.journal, options.ordered, grants) = (Some(true), Some(true), Grants::Unchecked);
    }
    let resolved = resolve(connection, &target, &options, Some(&ask.params), grants).await?;
    let resolved = resolved.map_err(|mistakes| refuse(&mistakes, target_version.is_some()))?;
    let table = &resolved.plan.root().table.name;
    let name = if target_version.is_some() {
        target.name
    } else {
        Target::inferred(String::new(), &table.name).name
    };
    let once: Vec<_> = target.once.iter().map(|param| resolved.params.get(param)).collect();
    Ok(NewImport {
        id: Uuid::now_v7(),
        lane: options.is_ordered().then(|| digest(&(table, &resolved.params))),
        once_key: (!once.is_empty() && !options.is_dry_run()).then(|| digest(&(&name, once))),
        client: caller.client.clone(),
        idempotency_key: None,
        fingerprint: None,
        traceparent: telemetry::traces::current(),
        target: name,
        target_version,
        filename: ask.filename,
        task,
        bytes: 0,
        total: None,
        request: ask.request,
        options,
        params: ask.params,
        retry_of: None,
        warnings: resolved.warnings.into_iter().map(Notice::from).collect(),
        plan: resolved.plan,
    })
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

async fn find_target(connection: &mut PgConnection, ask: &Ask) -> Answer<(Target, Option<i32>)> {
    match (&ask.target, &ask.request.table) {
        (Some(name), None) => {
            stored_target(connection, name).await.map(|stored| (stored.target, Some(stored.version)))
        }
        (None, Some(table)) => Ok((Target::inferred(table.clone(), table), None)),
        _ => Err(Refusal::new(Code::NoTarget, "Say where the records go: give either target or table.")),
    }
}

fn ensure_version(ask: &Ask, version: Option<i32>) -> Answer<()> {
    let message = match (ask.target_version, version) {
        (Some(wanted), Some(now)) if wanted != now => format!(
            "The target is at version {now}, not {wanted}. Try a dry run against it as it is, or leave \
             target_version out."
        ),
        (Some(_), None) => {
            "An import into a table by its name has no target_version. Leave it out.".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Refusal::new(Code::TargetChanged, message))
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

fn check_params(target: &Target, params: &Params) -> Answer<()> {
    if let Some(name) = params.keys().find(|name| !target.params.contains(name)) {
        let near = suggestion(name, target.params.iter().map(String::as_str));
        return Err(Refusal::new(
            Code::UnknownParam,
            format!("The target has no param {}.{near}", shown(name)),
        ));
    }
    let missing = || target.params.iter().filter(|name| !params.contains_key(*name));
    if let Some(name) = missing().next() {
        let message = format!("The target needs a value for param {}. Give it as param.{name}.", shown(name));
        let ask_for = |notice: Notice, name| notice.ask_for(&format!("param.{name}"));
        return Err(Refusal::from(missing().fold(Notice::new(Code::MissingParam, message), ask_for)));
    }
    if params.values().any(|value| value.contains('\0')) {
        return Err(Refusal::new(
            Code::InvalidParam,
            "A param holds a NUL, which PostgreSQL cannot store. Remove it.",
        ));
    }
    Ok(())
}

fn refuse(mistakes: &[Mistake], is_stored: bool) -> Refusal {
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
