//! Checking a request for a set. Which of its targets have files is known only once those have been read.

use ledger::imports;
use model::catalog::Name;
use model::kind::Task;
use model::options::{self, Commit, Options};
use model::plan::{Definition, Journaling, Member, Plan};
use model::target::Target;
use model::{Code, Params};
use sqlx::PgConnection;
use tables::catalog;
use tables::resolve::Grants;

use super::members::{self, InSet, NO_RETURNING};
use super::resolving::{Planned, lane, refuse, resolve};
use crate::ask::Ask;
use crate::refusal::{Answer, Refusal};

/// `options` are the set's own, and gain those that its targets decide for all of it.
pub async fn plan(
    connection: &mut PgConnection,
    set: &Target,
    ask: &Ask,
    task: Task,
    (options, grants): (&mut Options, Grants),
) -> Answer<Planned> {
    if options.returning.is_some() {
        return Err(Refusal::new(Code::NotForSets, NO_RETURNING));
    }
    let undone = match task {
        Task::Load { .. } | Task::Mirror { .. } => None,
        Task::Undo { import } => Some(imports::plan(connection, import).await?.0),
        Task::Remove { .. } => {
            return Err(Refusal::new(
                Code::NotForSets,
                "A set cannot be removed. To take its rows back, undo it.",
            ));
        }
    };
    let (mut planned, mut definition) = match &ask.request.schema {
        Some(schema) => of_schema(connection, schema, undone.as_ref(), options).await?,
        None => of_stored(connection, set, ask, (options, grants)).await?,
    };
    definition.options =
        [options::pairs(&set.options), ask.request.options.clone(), for_all(options)].concat();
    let roots = undone.as_ref().map(Plan::root_tables);
    for Member { target, .. } in &definition.members {
        let member =
            InSet::resolve(connection, target, (&definition.options, Some(&ask.params)), grants).await?;
        planned.params.extend(member.resolved.params.clone());
        match &roots {
            Some(roots) if !roots.contains(&&member.resolved.plan.root().table.name) => continue,
            Some(_) => planned.plan.absorb(&member.resolved.plan),
            None => {}
        }
        planned.lanes.get_or_insert_default().extend(member.lane());
    }
    match undone {
        Some(undone) => planned.plan.deferred = undone.deferred,
        None => planned.plan.set = Some(definition),
    }
    Ok(planned)
}

/// Until its files have been read, it has a place in the lane of each table. An undo knows its tables.
async fn of_schema(
    connection: &mut PgConnection,
    given: &str,
    undone: Option<&Plan>,
    options: &Options,
) -> Answer<(Planned, Definition)> {
    let schema = catalog::schema(connection, given)
        .await?
        .map_err(|missing| Refusal::new(Code::UnknownSchema, missing.to_string()))?;
    let is_waiting = undone.is_none() && options.is_ordered();
    let lanes = (0..schema.tables.len())
        .filter(|_| is_waiting)
        .map(|place| lane(&schema.table(place), &Params::new()));
    let planned = Planned {
        name: Target::inferred(String::new(), &schema.name).name,
        plan: Plan { journal: options.keeps_journal().then(Journaling::default), ..Plan::default() },
        params: Params::new(),
        lane: None,
        lanes: Some(lanes.collect()),
        warnings: Vec::new(),
    };
    let member = |table: &Name| Member { patterns: Vec::new(), target: members::of_table(table) };
    let members = undone.into_iter().flat_map(Plan::root_tables).map(member).collect();
    Ok((planned, Definition { schema: Some(schema.name), members, options: Vec::new() }))
}

async fn of_stored(
    connection: &mut PgConnection,
    set: &Target,
    ask: &Ask,
    (options, grants): (&mut Options, Grants),
) -> Answer<(Planned, Definition)> {
    let members = members::find(connection, set).await?.map_err(|mistakes| refuse(&mistakes, true))?;
    take_from_targets(options, &members)?;
    let own =
        resolve(connection, &members::with_actor(set, &members), options, Some(&ask.params), grants).await?;
    let own = own.map_err(|mistakes| refuse(&mistakes, true))?;
    let (lanes, warnings) = (Some(Vec::new()), Vec::new());
    let planned =
        Planned { name: set.name.clone(), plan: own.plan, params: own.params, lane: None, lanes, warnings };
    Ok((planned, Definition { members, ..Definition::default() }))
}

/// Some options cannot differ within an import. Where the set has none, the most careful of its targets' holds.
fn take_from_targets(options: &mut Options, members: &[Member]) -> Answer<()> {
    let mut all = vec![Options::default(); members.len()];
    for (own, member) in all.iter_mut().zip(members) {
        options::pairs(&member.target.options).iter().try_for_each(|(name, text)| own.set(name, text))?;
    }
    options.dry_run = options.dry_run.or(all.iter().filter_map(|own| own.dry_run).max());
    options.journal = options.journal.or(all.iter().filter_map(|own| own.journal).min());
    options.max_rate = options.max_rate.or(all.iter().filter_map(|own| own.max_rate).min());
    options.concurrency = options.concurrency.or(all.iter().filter_map(|own| own.concurrency).min());
    options.commit =
        options.commit.or(all.iter().filter_map(|own| own.commit).find(|&commit| commit == Commit::Atomic));
    Ok(())
}

/// Those options, and what `once` or an undo has set, as each target is to take them.
fn for_all(options: &Options) -> Vec<(String, String)> {
    let Options { dry_run, journal, max_rate, concurrency, commit, ordered, .. } = *options;
    let shared = serde_json::json!(Options {
        dry_run,
        journal,
        max_rate,
        concurrency,
        commit,
        ordered,
        ..Options::default()
    });
    shared.as_object().map(options::pairs).unwrap_or_default()
}
