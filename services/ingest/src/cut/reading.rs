//! Working out how a file is read and matched, from its start.

use futures::{StreamExt, TryStreamExt};
use ledger::transitions::{self, Reading};
use ledger::{Entry, imports};
use model::kind::{ImportKind, Task};
use model::layout::Layout;
use model::limits::Limits;
use model::names::nearest_first;
use model::options::{Commit, Mode, Options};
use model::plan::Plan;
use model::{Code, Notice, Remedy, Status};
use records::{Detected, Excerpt, FirstRecords, Input, ReadError, Unsettled};
use tables::staging;
use uuid::Uuid;

use super::error::CutError;
use super::source::{Chunks, Source, blocking, chunks};
use crate::digest::digest;
use crate::state::Ingest;

/// An import in staging, and its chunks from the first.
pub struct Prepared {
    pub entry: Entry,
    pub chunks: Chunks,
}

/// Works out how the original is cut, or reads what an earlier cutter recorded.
pub async fn prepare(
    ingest: &Ingest,
    mut entry: Entry,
    original: Uuid,
    warning: Option<Notice>,
) -> Result<Option<Prepared>, CutError> {
    let (mut plan, mut layout) = ingest.ledger.transact(async |db| imports::plan(db, entry.id).await).await?;
    let source = Source::Original(ingest.store.clone(), original);
    if entry.status == Status::Queued {
        let (id, task) = (entry.id, entry.kind().task);
        let (mut found, options) = survey(ingest, &source, entry.filename, plan, entry.options).await?;
        found.is_partial |= entry.repair_of.is_some();
        let fields = fields_digest(&FirstRecords::of(&found).excerpt(&found.plan));
        let mut reading = decide(found, task, options)?;
        reading.warnings.extend(warning);
        let moved = ingest
            .ledger
            .transact(async |db| {
                imports::note_fields(db, id, &fields).await?;
                transitions::begin_staging(db, id, task, &reading).await
            })
            .await?;
        lifecycle::failpoint("ingest.after_survey");
        let Some(moved) = moved else { return Ok(None) };
        (entry, plan, layout) = (moved, reading.plan, Some(reading.layout));
    }
    let Some(layout) = layout else { return Ok(None) };
    let input = source.open().await?;
    let chunks = chunks(|| Ok(input), layout, entry.options.clone(), limits_for(ingest, &plan)).boxed();
    Ok(Some(Prepared { entry, chunks }))
}

/// What a file's first records say of it, and the options with what was worked out.
pub async fn survey(
    ingest: &Ingest,
    source: &Source,
    filename: Option<String>,
    plan: Plan,
    options: Options,
) -> Result<(Detected, Options), CutError> {
    let (found, options) = read_start(ingest, source, filename, plan, options).await?;
    Ok((read_on_for_keys(ingest, source, found, &options).await?, options))
}

/// The part of a survey whose cost is bounded.
pub async fn read_start(
    ingest: &Ingest,
    source: &Source,
    filename: Option<String>,
    plan: Plan,
    options: Options,
) -> Result<(Detected, Options), CutError> {
    let (input, again, limits) = (source.open().await?, source.clone(), ingest.limits);
    let (found, mut options) =
        blocking(move || detect((input, &again), filename.as_deref(), &plan, &options, &limits)).await?;
    Ok((settle(ingest, found, &mut options).await?, options))
}

/// The same for any two files with the same fields.
pub fn fields_digest(excerpt: &Excerpt) -> String {
    digest(&excerpt.sorted_names())
}

fn limits_for(ingest: &Ingest, plan: &Plan) -> Limits {
    Limits { chunk_rows: plan.chunk_rows, chunk_bytes: plan.chunk_bytes, ..ingest.limits }
}

/// A record that the filter skips has no say in how the others are read.
async fn settle(ingest: &Ingest, mut found: Unsettled, options: &mut Options) -> Result<Detected, CutError> {
    if let Some((plan, first)) = found.to_filter() {
        let filtering = ingest.ledger.transact(async |db| {
            staging::check_characters(db, plan, first).await?;
            staging::apply_filter(db, plan, options, first).await
        });
        filtering.await.map_err(CutError::of_filter)?;
    }
    Ok(found.settle(options).map_err(ReadError::from)?)
}

/// Reads on for as long as a field that has not come yet would change how rows are matched.
async fn read_on_for_keys(
    ingest: &Ingest,
    source: &Source,
    mut found: Detected,
    options: &Options,
) -> Result<Detected, CutError> {
    let undecided = |found: &Detected| {
        let wanted = found.plan.undecided(&found.supplied, options.mode());
        (found.may_supply_more && wanted.iter().any(|columns| !columns.is_empty())).then_some(wanted)
    };
    if undecided(&found).is_none() {
        return Ok(found);
    }
    let (input, limits) = (source.open().await?, limits_for(ingest, &found.plan));
    let in_large_chunks = Options { chunk_records: None, ..options.clone() };
    let mut chunks = std::pin::pin!(chunks(|| Ok(input), found.layout.clone(), in_large_chunks, limits));
    while let Some(wanted) = undecided(&found) {
        let chunk = match chunks.try_next().await {
            Ok(Some(chunk)) => chunk,
            // Cutting will come to a fault in the file, and count what lies before it.
            Ok(None) | Err(ReadError::File(_)) => break,
            Err(error) => return Err(error.into()),
        };
        let options = options.clone();
        let noting = blocking(move || {
            let Detected { plan, layout, supplied, .. } = &mut found;
            records::note_supplied(&chunk, plan, (layout, &options), &wanted, supplied)?;
            Ok(found)
        });
        found = noting.await?;
    }
    Ok(found)
}

/// Rejects come back with their original's options, of which some may describe a shape that they do not have.
fn detect(
    (input, source): (Input, &Source),
    filename: Option<&str>,
    plan: &Plan,
    given: &Options,
    limits: &Limits,
) -> Result<(Unsettled, Options), ReadError> {
    let with = |input, mut options: Options| {
        options.sheet = source.sheet().or(options.sheet);
        Ok((records::detect(input, filename, plan, &mut options, limits)?, options))
    };
    let as_given = with(input, given.clone());
    // It is not worth opening again: a workbook has a header where the options say only if they fit it.
    let fits_any_file = given.field_names.is_some() || given.footer_rows() > 0;
    if !fits_any_file && as_given.as_ref().is_ok_and(|(found, _)| found.layout().is_costly_to_open()) {
        return as_given;
    }
    match records::options_for_rejects(|| source.open_blocking(), plan, given, limits)? {
        Some(options) => with(source.open_blocking()?, options),
        None => as_given,
    }
}

/// Chooses the keys, and completes the options.
pub fn decide(found: Detected, task: Task, mut options: Options) -> Result<Reading, ReadError> {
    let mut plan = found.plan;
    let warning = plan.choose_keys(&found.supplied, options.mode());
    let warning = warning.map_err(|error| suggest_fields(error, &found.layout))?;
    // A file with no records shows no key.
    if !found.supplied[0].is_empty() {
        plan.root().check_newer()?;
    }
    let mut warnings: Vec<_> = warning.into_iter().collect();
    // After the key is chosen, as a mirror's rejects must not be appended for lack of one.
    if found.is_partial && options.mode() == Mode::Mirror {
        (options.mode, options.commit) = (Some(Mode::Upsert), Some(Commit::Atomic));
        let message = "The file holds rejects, which are only part of a file, so it runs as an upsert and deletes no \
                       record that it lacks. To mirror, fix and import the whole file.";
        warnings.push(Notice::new(Code::RejectsNotMirrored, message));
    }
    let (root, key) = (plan.root(), plan.root().matching.columns());
    options.key = (!key.is_empty()).then(|| root.table.names_of(key));
    options.mode = Some(options.mode());
    options.ordered = Some(options.is_ordered());
    options.commit = Some(if options.is_atomic() { Commit::Atomic } else { Commit::Chunk });
    let kind = ImportKind::new(task, &options, plan.needs_single_transaction());
    if let Some(rate) = options.max_rate.filter(|_| kind.is_per_chunk()) {
        // A chunk is committed at full speed, so it holds no more than a second's records.
        let usual = options.chunk_records();
        options.chunk_records.get_or_insert(usual.min(rate));
    }
    Ok(Reading { plan, layout: found.layout, options, warnings })
}

/// Keys are chosen with no sight of the header, which holds the values for `map.COLUMN`.
fn suggest_fields(mut error: Notice, layout: &Layout) -> Notice {
    let Some(sheet) = layout.sheet() else { return error };
    let fields = || sheet.header.iter().map(String::as_str).filter(|field| !field.is_empty());
    std::mem::take(&mut error.options).iter().fold(error, |error, Remedy { name, values }| {
        match name.strip_prefix("map.") {
            Some(column) => error.offer(name, nearest_first(column, fields())),
            None => error.offer(name, values),
        }
    })
}
