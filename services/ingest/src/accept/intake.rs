//! Checking a request against its caller, its target and the catalog.

use ledger::admission::NewImport;
use model::kind::Task;
use model::names::{shown, suggestion};
use model::options::{self, Commit, Options};
use model::target::Target;
use model::{Code, Notice, Params};
use sqlx::PgConnection;
use tables::resolve::Grants;
use uuid::Uuid;

use super::resolving::{Planned, lane, refuse, resolve, stored_target};
use super::set;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};
use crate::ticket;

/// Nothing is written. The caller has been permitted what it asks.
pub async fn prepare(
    connection: &mut PgConnection,
    caller: &Caller,
    mut ask: Ask,
    task: Task,
) -> Answer<NewImport> {
    caller.ticket.iter().for_each(|own| ticket::complete(own, &mut ask));
    model::meta::check(&ask.request.meta)?;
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
    let repair_of = ask.repair_of.filter(|_| task.original().is_some());
    // A share of a few rejects is soon exceeded, and the first import has borne them all.
    options.max_rejects = options.max_rejects.filter(|_| repair_of.is_none());
    let mut grants = Grants::Checked;
    if let Task::Undo { .. } = task {
        (options.journal, options.ordered, grants) = (Some(true), Some(true), Grants::Unchecked);
    }
    let planned = match target.is_set() || ask.request.schema.is_some() {
        true => set::plan(connection, &target, &ask, task, (&mut options, grants)).await?,
        false => plan(connection, &target, &ask, &options, grants).await?,
    };
    let once: Vec<_> = target.once.iter().map(|param| planned.params.get(param)).collect();
    Ok(NewImport {
        id: Uuid::now_v7(),
        lane: planned.lane,
        lanes: planned.lanes,
        once_key: (!once.is_empty() && !options.is_dry_run()).then(|| digest(&(&planned.name, once))),
        client: caller.client.clone(),
        ticket: caller.ticket.as_ref().map(|ticket| ticket.id),
        idempotency_key: None,
        fingerprint: None,
        traceparent: telemetry::traces::current(),
        target: planned.name,
        target_version,
        filename: ask.filename,
        task,
        bytes: 0,
        total: None,
        request: ask.request,
        options,
        params: ask.params,
        retry_of: None,
        repair_of,
        is_of_held_upload: false,
        warnings: planned.warnings,
        plan: planned.plan,
    })
}

async fn plan(
    connection: &mut PgConnection,
    target: &Target,
    ask: &Ask,
    options: &Options,
    grants: Grants,
) -> Answer<Planned> {
    let (is_stored, resolved) =
        (ask.target.is_some(), resolve(connection, target, options, Some(&ask.params), grants).await?);
    let resolved = resolved.map_err(|mistakes| refuse(&mistakes, is_stored))?;
    let table = &resolved.plan.root().table.name;
    Ok(Planned {
        name: if is_stored { target.name.clone() } else { Target::inferred(String::new(), &table.name).name },
        lane: options.is_ordered().then(|| lane(table, &resolved.params)),
        lanes: None,
        warnings: resolved.warnings.into_iter().map(Notice::from).collect(),
        params: resolved.params,
        plan: resolved.plan,
    })
}

async fn find_target(connection: &mut PgConnection, ask: &Ask) -> Answer<(Target, Option<i32>)> {
    match (&ask.target, &ask.request.table, &ask.request.schema) {
        (Some(name), None, None) => {
            stored_target(connection, name).await.map(|stored| (stored.target, Some(stored.version)))
        }
        (None, Some(table), None) => Ok((Target::inferred(table.clone(), table), None)),
        (None, None, Some(_)) => Ok((Target::default(), None)),
        _ => Err(Refusal::new(
            Code::NoTarget,
            "Say where the records go: give one of target, table and schema.",
        )),
    }
}

fn ensure_version(ask: &Ask, version: Option<i32>) -> Answer<()> {
    let message = match (ask.target_version, version) {
        (Some(wanted), Some(now)) if wanted != now => format!(
            "The target is at version {now}, not {wanted}. Try a dry run against it as it is, or leave \
             target_version out."
        ),
        (Some(_), None) => {
            "An import into a table or a schema by its name has no target_version. Leave it out.".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Refusal::new(Code::TargetChanged, message))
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
