//! How an upload would be read, and which field would fill which column.

use std::collections::BTreeMap;

use axum::Json;
use ledger::admission::NewImport;
use ledger::imports;
use model::Code;
use model::kind::Task;
use model::names::shown;
use model::options::{Format, Options};
use model::plan::Plan;
use model::preview::{Preview, PreviewRow};
use records::Parsed;
use sqlx::PgConnection;
use tables::journal::show;

use super::extract::Query;
use super::uploads::Own;
use crate::accept::intake;
use crate::caller::Caller;
use crate::cut::{self, Look};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::turns::Weight;

/// Show how the start of an upload would be read and matched
///
/// The query is that of an import: a target or a table, params and options. A fault in the file is the answer's `error`.
#[utoipa::path(get, path = "/v1/uploads/{id}/preview", operation_id = "preview_upload", tag = "uploads",
    params(
        ("id" = uuid::Uuid, Path),
        ("target" = Option<String>, Query, description = "A stored target"),
        ("table" = Option<String>, Query, description = "In place of a target, for the admin"),
    ),
    responses(
        (status = 200, description = "The preview", body = Preview),
        (status = 403), (status = 404), (status = 409), (status = 410), (status = 422),
    )
)]
pub async fn get(ingest: Ingest, caller: Caller, Own(held): Own, query: Query) -> Answer<Json<Preview>> {
    let (mut ask, mut asked) = (query.into_ask(), Options::default());
    caller.permit(&ask)?;
    ask.filename = ask.filename.or(held.filename);
    ask.request.options.iter().try_for_each(|(name, text)| asked.set(name, text))?;
    let task = Task::Load { original: held.id };
    let new = ingest.ledger.transact(async |db| intake::prepare(db, &caller, ask, task).await).await?;
    if new.lanes.is_some() {
        return Err(Refusal::new(Code::NotForSets, "A set has no preview. Its dry run shows each file."));
    }
    let turn = ingest.turns.take(Weight::Workbook).await?;
    // In a task, so that the turn is not given up while a thread still reads for a client that has gone.
    let making = tokio::spawn(async move { (make(&ingest, new, &asked).await, turn).0 });
    making
        .await
        .map_err(|panic| {
            Refusal::new(Code::Internal, format!("The preview failed: {panic}. Please report this."))
        })?
        .map(Json)
}

async fn make(ingest: &Ingest, new: NewImport, asked: &Options) -> Answer<Preview> {
    let Look { plan, options, first, parsed, warnings, error } = cut::look(ingest, &new).await?;
    let table = &plan.root().table;
    let mut preview = Preview {
        keys: table.all_unique_indexes().map(|(_, index)| table.names_of(&index.used_columns())).collect(),
        warnings: [new.warnings.clone(), warnings].concat(),
        error,
        ..Preview::default()
    };
    let is_workbook = options.format == Some(Format::Xlsx)
        || preview.error.as_ref().is_some_and(|error| error.code == Code::UnknownSheet);
    if is_workbook {
        preview.sheets = cut::sheets(ingest, &new).await?;
    }
    if let Some(first) = first {
        let excerpt = first.excerpt(&plan);
        let digest = cut::fields_digest(&excerpt);
        (preview.fields, preview.rows) = (excerpt.fields, excerpt.rows);
        preview.columns = records::match_fields(&mut preview.fields, &plan, &first.layout, (&options, asked));
        // One client's tickets are for many tenants.
        let tenant = new.ticket.map(|_| &new.params);
        let completing = ingest.ledger.transact(async |db| {
            if let Some(parsed) = &parsed {
                add_values(db, &mut preview.rows, parsed, &plan).await.map_err(Refusal::of_target)?;
            }
            Answer::Ok(imports::with_fields(db, &digest, (&new.client, &new.target), tenant).await?)
        });
        let last = completing.await?.filter(|_| asked.map.is_empty() && asked.drop.is_empty());
        suggest(&mut preview, &plan, last.map(|last| last.request.options).unwrap_or_default());
    }
    preview.options = Options { mode: Some(options.mode()), ..options };
    Ok(preview)
}

/// The mapping among the `last` options, as far as its columns are still there, or else guesses.
fn suggest(preview: &mut Preview, plan: &Plan, last: Vec<(String, String)>) {
    let is_column = |name: &str| preview.columns.iter().any(|column| column.name == name);
    let is_of_mapping = |(name, _): &(String, String)| {
        name.starts_with("drop.") || name.strip_prefix("map.").is_some_and(is_column)
    };
    let remembered: BTreeMap<_, _> = last.into_iter().filter(is_of_mapping).collect();
    preview.remembered = !remembered.is_empty();
    let guesses = || {
        records::suggest(&preview.fields, &preview.columns, plan)
            .into_iter()
            .map(|(column, field)| (format!("map.{column}"), field.to_owned()))
    };
    preview.suggested = if preview.remembered { remembered } else { guesses().collect() };
}

/// Adds what the rows' records were read as, for the types that a convention can change.
async fn add_values(
    connection: &mut PgConnection,
    rows: &mut [PreviewRow],
    parsed: &Parsed,
    plan: &Plan,
) -> sqlx::Result<()> {
    let (root, records) = (plan.root(), &parsed.batch.records);
    // Only the first row of a group stands for its record.
    let record = |(place, row): (usize, &PreviewRow)| match root.group_by.is_empty() {
        true => (place < records.len()).then_some((place, place)),
        false => Some((place, records.iter().position(|record| record.line == row.line)?)),
    };
    let (places, wanted): (Vec<_>, Vec<_>) = rows.iter().enumerate().filter_map(record).unzip();
    show::enter(connection, &plan.actor).await?;
    for (slot, column) in root.table.columns.iter().enumerate() {
        let kind = &column.value_type.kind;
        if root.field(slot).is_some_and(|field| field.lookup.is_none())
            && !kind.is_text()
            && !kind.is_read_by_server()
        {
            let values =
                show::as_json(connection, column, &parsed.batch.nodes[0].columns[slot], &wanted).await?;
            for (&place, json) in places.iter().zip(values).filter(|(_, json)| json != "null") {
                rows[place].read.insert(column.name.clone(), json.trim_matches('"').to_owned());
            }
        }
    }
    // The filter has not run, and a record that it skips is no reject.
    for (&place, &record) in places.iter().zip(&wanted).filter(|_| plan.filter.is_none()) {
        let reject = parsed.rejects.iter().find(|reject| reject.index == records[record].index);
        rows[place].reject = reject.map(|reject| match &reject.column {
            Some(column) => format!("{}: {}", shown(column), reject.message),
            None => reject.message.clone(),
        });
    }
    Ok(())
}
