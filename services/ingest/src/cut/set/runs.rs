//! Reading the start of each of a set's files, and making runs of them.

use std::sync::Arc;

use ledger::Entry;
use ledger::runs::NewRun;
use ledger::transitions::{Reading, SetReading};
use model::names::{shown, shown_file};
use model::options::{Commit, Mode, Options};
use model::plan::{Fill, Node, Plan};
use model::set::{FileReading, arrange};
use model::target::Target;
use model::{Code, Notice};
use records::Contents;
use tables::catalog;
use tables::resolve::Grants;

use super::matching::{Matched, match_files};
use crate::accept::members::InSet;
use crate::cut::error::CutError;
use crate::cut::reading::{decide, survey};
use crate::cut::source::Source;
use crate::state::Ingest;

/// They are kept in the import's row.
const MOST_WARNINGS: usize = 50;

/// A run that has no place in its set yet.
struct Unplaced {
    target: String,
    options: Options,
    lane: Option<String>,
    files: Vec<(String, FileReading)>,
}

struct Reader<'a> {
    ingest: &'a Ingest,
    entry: &'a Entry,
    contents: &'a Arc<Contents>,
    /// The set's options.
    given: &'a [(String, String)],
    warnings: Vec<Notice>,
}

/// `own` is the set's plan, as it was accepted.
pub async fn read(
    ingest: &Ingest,
    entry: &Entry,
    mut own: Plan,
    contents: &Arc<Contents>,
) -> Result<SetReading, CutError> {
    let (definition, mut schema) = (own.set.take().unwrap_or_default(), None);
    if let Some(name) = &definition.schema {
        let found =
            ingest.ledger.transact(async |db| catalog::schema(db, &postgres::quote(name)).await).await?;
        schema = Some(found.map_err(|missing| Notice::new(Code::TableChanged, missing.to_string()))?);
    }
    let Matched { runs: matched, warning } =
        match_files(contents, &definition, schema.as_ref(), &entry.options)?;
    let mut reader =
        Reader { ingest, entry, contents, given: &definition.options, warnings: Vec::from_iter(warning) };
    let (mut plans, mut unplaced) = (Vec::new(), Vec::new());
    for (target, places) in matched {
        let (plan, run) = reader.run(target, &places).await?;
        plans.push(plan);
        unplaced.push(run);
    }
    ensure_mapped(&entry.options, &unplaced)?;
    ensure_mirrors_apart(&plans, &unplaced)?;
    let (options, lanes) = (
        options_of_set(&entry.options, &unplaced),
        unplaced.iter().filter_map(|run| run.lane.clone()).collect(),
    );
    let mut runs = Vec::new();
    let indirect = ingest.ledger.transact(async |db| catalog::indirect_links(db, &plans).await).await?;
    for placed in arrange(&mut plans, &indirect)? {
        let (plan, run) = (std::mem::take(&mut plans[placed.given]), &mut unplaced[placed.given]);
        own.absorb(&plan);
        let max_rejects = run.options.max_rejects.filter(|_| entry.options.max_rejects.is_none());
        let (target, options, files) =
            (run.target.clone(), run.options.clone(), std::mem::take(&mut run.files));
        runs.push(NewRun { target, placed, plan, options, max_rejects, files });
    }
    reader.warnings.truncate(MOST_WARNINGS);
    Ok(SetReading { plan: own, options, warnings: reader.warnings, lanes, runs })
}

impl Reader<'_> {
    async fn run(&mut self, target: Target, places: &[usize]) -> Result<(Plan, Unplaced), CutError> {
        let given = (self.given, Some(&self.entry.params));
        let member = self
            .ingest
            .ledger
            .transact(async |db| InSet::resolve(db, &target, given, Grants::Checked).await)
            .await?;
        let (lane, InSet { resolved, options }) = (member.lane(), member);
        ensure_counted_once(&target, resolved.plan.root(), places)?;
        let mut warnings: Vec<_> = resolved.warnings.into_iter().map(Notice::from).collect();
        // The run is written by the plan of its first file that shows any field.
        let (mut keyed, mut files) = (None::<(&str, Plan)>, Vec::new());
        for &place in places {
            let name = &self.contents.names[place];
            let reading = self.file(place, &resolved.plan, &options).await;
            let (Reading { plan, layout, options, warnings: own }, has_fields) =
                reading.map_err(|error| error.in_file(name))?;
            for warning in own {
                if warnings.iter().all(|known| known.code != warning.code) {
                    warnings.push(warning.in_file(name));
                }
            }
            files.push((name.clone(), FileReading::new(place, &plan, layout, options)));
            match &keyed {
                _ if !has_fields => {}
                Some((first, theirs)) => ensure_same_keys((first, theirs), (name, &plan))?,
                None => keyed = Some((name, plan)),
            }
        }
        self.warnings.extend(warnings);
        // One file of rejects is enough to make it no mirror.
        let options = files
            .iter()
            .map(|(_, file)| &file.options)
            .min_by_key(|own| own.mode() == Mode::Mirror)
            .cloned()
            .unwrap_or(options);
        Ok((
            keyed.map_or(resolved.plan, |(_, plan)| plan),
            Unplaced { target: target.name, options, lane, files },
        ))
    }

    /// Also says whether the file shows any field.
    async fn file(&self, place: usize, plan: &Plan, options: &Options) -> Result<(Reading, bool), CutError> {
        let (source, name) =
            (Source::InSet(self.contents.clone(), place), self.contents.names[place].clone());
        let (mut found, options) =
            survey(self.ingest, &source, Some(name), plan.clone(), options.clone()).await?;
        found.is_partial |= self.entry.repair_of.is_some();
        let has_fields = !found.supplied[0].is_empty();
        Ok((decide(found, self.entry.kind().task, options)?, has_fields))
    }
}

fn ensure_counted_once(target: &Target, root: &Node, places: &[usize]) -> Result<(), Notice> {
    if places.len() == 1 || !root.fills.contains(&Fill::Ordinal) {
        return Ok(());
    }
    let message = format!(
        "Target {} has {} files, and its ordinal would start again in each. Join them into one file.",
        shown(&target.name),
        places.len()
    );
    Err(Notice::new(Code::NotForSets, message))
}

fn ensure_same_keys((first, theirs): (&str, &Plan), (name, ours): (&str, &Plan)) -> Result<(), Notice> {
    let Some((one, other)) =
        theirs.nodes.iter().zip(&ours.nodes).find(|(one, other)| one.matching != other.matching)
    else {
        return Ok(());
    };
    let key = |node: &Node| match node.matching.columns() {
        [] => "no key".to_owned(),
        columns => format!("key {}", node.table.names_of(columns).join(",")),
    };
    let message = format!(
        "For {}, {} has {} and {} has {}, but the files of one table need the same. Give them the same key's \
                 fields, or import them apart.",
        one.table.name,
        shown_file(first),
        key(one),
        shown_file(name),
        key(other)
    );
    Err(Notice::new(Code::MixedKeys, message))
}

fn ensure_mapped(options: &Options, runs: &[Unplaced]) -> Result<(), Notice> {
    let unused =
        options.map.keys().find(|column| !runs.iter().any(|run| run.options.map.contains_key(*column)));
    let message = |column| {
        format!("No table that has a file has a column {} for map to fill. Check its name.", shown(column))
    };
    unused.map_or(Ok(()), |column| Err(Notice::new(Code::InvalidOption, message(column))))
}

/// A mirror would delete the rows of another target's files, unless a constant tells them apart.
fn ensure_mirrors_apart(plans: &[Plan], runs: &[Unplaced]) -> Result<(), Notice> {
    let differ =
        |pair: (&Fill, &Fill)| matches!(pair, (Fill::Constant(one), Fill::Constant(other)) if one != other);
    for (mirror, run) in runs.iter().enumerate().filter(|(_, run)| run.options.mode() == Mode::Mirror) {
        let ours = plans[mirror].root();
        let overlaps = |theirs: &Node| {
            theirs.table.name == ours.table.name && !ours.fills.iter().zip(&theirs.fills).any(differ)
        };
        if let Some(other) =
            (0..plans.len()).find(|&other| other != mirror && plans[other].nodes.iter().any(overlaps))
        {
            let message = format!(
                "Target {} mirrors {}, and would delete the rows that target {} writes there. Give their files to one \
                 target, or tell their rows apart by a column with a value.",
                shown(&run.target),
                ours.table.name,
                shown(&runs[other].target)
            );
            return Err(Notice::new(Code::NotForSets, message));
        }
    }
    Ok(())
}

/// It shows as a mirror if any of its runs is one, as that decides how all of it commits.
fn options_of_set(given: &Options, runs: &[Unplaced]) -> Options {
    let modes = || runs.iter().map(|run| run.options.mode());
    let common = modes().next().filter(|&first| modes().all(|mode| mode == first));
    let is_atomic = runs.iter().any(|run| run.options.is_atomic());
    Options {
        mode: modes().find(|&mode| mode == Mode::Mirror).or(common),
        commit: Some(if is_atomic { Commit::Atomic } else { Commit::Chunk }),
        ..given.clone()
    }
}
