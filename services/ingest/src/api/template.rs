//! The fields that a target takes, as a list or as an empty file.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use model::Code;
use model::options::{self, Options};
use model::target::Target;
use records::template::{self, Sheet, Template};
use sqlx::PgConnection;
use tables::resolve::Grants;

use super::extract::{Query, Segment};
use crate::accept::resolving::{refuse, resolve, stored_target, unknown_target};
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::ticket;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// Download an empty file with the fields that a target takes
#[utoipa::path(get, path = "/v1/targets/{name}/template", operation_id = "get_template", tag = "targets",
    params(("name" = String, Path), ("format" = Option<String>, Query, description = "csv (the default) or xlsx")),
    responses(
        (status = 200, description = "A header, and no record", content(("text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))),
        (status = 403), (status = 404), (status = 409), (status = 422),
    )
)]
pub async fn get(
    ingest: Ingest,
    caller: Caller,
    Segment(name): Segment,
    mut query: Query,
) -> Answer<Response> {
    let format = query.parse("format", "csv or xlsx")?.unwrap_or(Sheet::Csv);
    query.finish()?;
    permit(&caller, &name)?;
    let reading = ingest.ledger.transact(async |db| {
        let target = stored_target(db, &name).await?.target;
        if target.is_set() {
            let message = "A set has no template. Ask for that of each of its targets.";
            return Err(Refusal::new(Code::NotForSets, message));
        }
        of(db, &caller, &target).await
    });
    let template = reading.await?;
    let unfit =
        |why: &str| Refusal::new(Code::InvalidTarget, format!("The target has no such template. {why}"));
    template.obstacle(format).map_or(Ok(()), |why| Err(unfit(why)))?;
    let bytes = template.write(format).map_err(|error| unfit(&format!("{error} Ask for format=csv.")))?;
    let kind = if format == Sheet::Csv { "text/csv; charset=utf-8" } else { XLSX };
    let disposition = format!("attachment; filename=\"{name}-template.{format}\"");
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &disposition)], bytes).into_response())
}

/// That the caller may read the target of this name.
pub fn permit(caller: &Caller, name: &str) -> Answer<()> {
    match (caller.has_target(name), &caller.ticket) {
        (true, _) => Ok(()),
        (false, Some(_)) => Err(ticket::refusal()),
        (false, None) => Err(unknown_target(name)),
    }
}

/// Under the target's options, and a ticket's. A set's has no field.
pub async fn of(connection: &mut PgConnection, caller: &Caller, target: &Target) -> Answer<Template> {
    if target.is_set() {
        return Ok(Template::default());
    }
    let (mut options, given) = (Options::default(), caller.ticket.iter().flat_map(|own| &own.terms.options));
    options::pairs(&target.options)
        .iter()
        .chain(given)
        .try_for_each(|(name, text)| options.set(name, text))?;
    let resolved = resolve(connection, target, &options, None, Grants::Unchecked).await?;
    let plan = resolved.map_err(|mistakes| refuse(&mistakes, true))?.plan;
    Ok(Template { fields: template::fields(&plan), options })
}
