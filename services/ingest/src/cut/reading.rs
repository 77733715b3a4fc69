//! Reading an original, off the async threads.

use futures::{Stream, StreamExt, TryStreamExt};
use ledger::transitions::{self, Reading};
use ledger::{Entry, imports};
use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::Limits;
use model::names::nearest_first;
use model::options::{Commit, Format, Mode, Options};
use model::plan::Plan;
use model::{Notice, Remedy, Status};
use records::{Cutter, Input, ReadError, Survey};
use uuid::Uuid;

use super::CutError;
use crate::Ingest;

/// An import in staging, and how its original is cut.
pub struct Settled {
    pub entry: Entry,
    pub layout: Layout,
    pub limits: Limits,
}

/// Works that out now, or reads what an earlier cutter recorded.
pub async fn settle(
    ingest: &Ingest,
    entry: Entry,
    warning: Option<Notice>,
) -> Result<Option<Settled>, CutError> {
    let (plan, layout) = ingest.ledger.transact(async |db| imports::plan(db, entry.id).await).await?;
    if entry.status != Status::Queued {
        return Ok(layout.map(|layout| Settled { entry, layout, limits: limits_for(ingest, &plan) }));
    }
    let (id, limits, original) = (entry.id, ingest.limits, entry.original.unwrap_or_default());
    let (input, store) = (ingest.store.reader(original).await?, ingest.store.clone());
    let reopen = move || {
        tokio::runtime::Handle::current().block_on(store.reader(original)).map_err(std::io::Error::other)
    };
    let (survey, options) = blocking(move || survey(input, reopen, &entry, &plan, &limits)).await?;
    let survey = read_on_for_keys(ingest, original, survey, &options).await?;
    let mut reading = decide(survey, options)?;
    reading.warnings.extend(warning);
    let moved = ingest
        .ledger
        .transact(async |db| transitions::begin_staging(db, id, original, &reading).await)
        .await?;
    lifecycle::failpoint("ingest.after_survey");
    Ok(moved.map(|entry| Settled {
        entry,
        limits: limits_for(ingest, &reading.plan),
        layout: reading.layout,
    }))
}

fn limits_for(ingest: &Ingest, plan: &Plan) -> Limits {
    Limits { chunk_rows: plan.chunk_rows, ..ingest.limits }
}

/// Reads on for as long as a field that has not come yet would change how rows are matched.
async fn read_on_for_keys(
    ingest: &Ingest,
    original: Uuid,
    mut survey: Survey,
    options: &Options,
) -> Result<Survey, CutError> {
    let undecided = |survey: &Survey| {
        let wanted = survey.plan.undecided(&survey.supplied, options.mode());
        (survey.may_supply_more && wanted.iter().any(|columns| !columns.is_empty())).then_some(wanted)
    };
    if undecided(&survey).is_none() {
        return Ok(survey);
    }
    let (input, limits) = (ingest.store.reader(original).await?, limits_for(ingest, &survey.plan));
    let in_large_chunks = Options { chunk_records: None, ..options.clone() };
    let mut chunks = std::pin::pin!(chunks(input, survey.layout.clone(), in_large_chunks, limits));
    while let Some(wanted) = undecided(&survey) {
        let chunk = match chunks.try_next().await {
            Ok(Some(chunk)) => chunk,
            // Cutting will come to a fault in the file, and count what lies before it.
            Ok(None) | Err(ReadError::File(_)) => break,
            Err(error) => return Err(error.into()),
        };
        let options = options.clone();
        let noting = blocking(move || {
            let Survey { plan, layout, supplied, .. } = &mut survey;
            records::note_supplied(&chunk, plan, (layout, &options), &wanted, supplied)?;
            Ok(survey)
        });
        survey = noting.await?;
    }
    Ok(survey)
}

/// Rejects come back with their original's options, of which some may describe a shape that they do not have.
fn survey(
    input: Input,
    reopen: impl Fn() -> std::io::Result<Input>,
    entry: &Entry,
    plan: &Plan,
    limits: &Limits,
) -> Result<(Survey, Options), ReadError> {
    let with = |input, mut options| {
        Ok((records::survey(input, entry.filename.as_deref(), plan, &mut options, limits)?, options))
    };
    let as_given = with(input, entry.options.clone());
    // A workbook is slow to open, and has a header where the options say only if they fit it.
    if matches!(&as_given, Ok((survey, _)) if survey.layout.format() == Format::Xlsx) {
        return as_given;
    }
    match records::options_for_rejects(&reopen, plan, &entry.options, limits)? {
        Some(options) => with(reopen()?, options),
        None => as_given,
    }
}

fn decide(survey: Survey, mut options: Options) -> Result<Reading, ReadError> {
    let mut plan = survey.plan;
    let warning = plan.choose_keys(&survey.supplied, options.mode());
    let warning = warning.map_err(|error| suggest_fields(error, &survey.layout))?;
    let mut warnings: Vec<_> = warning.into_iter().collect();
    // After the key is chosen, as a mirror's rejects must not be appended for lack of one.
    if survey.is_partial && options.mode() == Mode::Mirror {
        (options.mode, options.commit) = (Some(Mode::Upsert), Some(Commit::Atomic));
        let message = "The file holds rejects, which are only part of a file, so it runs as an upsert and deletes no \
                       record that it lacks. To mirror, fix and import the whole file.";
        warnings.push(Notice::new("rejects_not_mirrored", message));
    }
    let (root, key) = (plan.root(), plan.root().matching.columns());
    options.key = (!key.is_empty()).then(|| root.table.names_of(key));
    options.mode = Some(options.mode());
    options.ordered = Some(options.is_ordered());
    options.commit = Some(if options.is_atomic() { Commit::Atomic } else { Commit::Chunk });
    Ok(Reading { plan, layout: survey.layout, options, warnings })
}

/// Keys are chosen with no sight of the header, which holds the values for `map.COLUMN`.
fn suggest_fields(mut error: Notice, layout: &Layout) -> Notice {
    let Layout::Csv(sheet) = layout else { return error };
    let fields = || sheet.header.iter().map(String::as_str).filter(|field| !field.is_empty());
    std::mem::take(&mut error.options).iter().fold(error, |error, Remedy { name, values }| {
        match name.strip_prefix("map.") {
            Some(column) => error.offer(name, nearest_first(column, fields())),
            None => error.offer(name, values),
        }
    })
}

/// An original's chunks. Each is cut only when it is asked for.
pub fn chunks(
    input: Input,
    layout: Layout,
    options: Options,
    limits: Limits,
) -> impl Stream<Item = Result<Chunk, ReadError>> {
    let opening = futures::stream::once(blocking(move || Cutter::new(input, &layout, &options, &limits)));
    opening.flat_map(|cutter| {
        futures::stream::try_unfold(cutter, |cutter| {
            blocking(|| {
                let mut cutter = cutter?;
                Ok(cutter.next().transpose()?.map(|chunk| (chunk, Ok(cutter))))
            })
        })
    })
}

/// A panic fails the one import, not the process.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ReadError> + Send + 'static,
) -> Result<T, ReadError> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|panic| {
        Notice::new("internal", format!("Reading the file failed: {panic}. Please report this."))
    })?
}
