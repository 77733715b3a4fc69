//! The fields that a target takes, as a list or as an empty file.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use model::Code;
use model::options::{self, Options};
use model::preview::TargetField;
use model::target::Target;
use records::template;
use sqlx::PgConnection;
use tables::resolve::Grants;

use super::extract::{Query, Segment};
use crate::accept::resolving::{refuse, resolve, stored_target, unknown_target};
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::ticket;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

#[derive(Clone, Copy, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Format {
    Csv,
    Xlsx,
}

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
    let format = query.parse("format", "csv or xlsx")?.unwrap_or(Format::Csv);
    query.finish()?;
    permit(&caller, &name)?;
    let reading = ingest.ledger.transact(async |db| {
        let target = stored_target(db, &name).await?.target;
        if target.is_set() {
            return Err(Refusal::new(
                Code::NotForSets,
                "A set has no template. Ask for that of each of its targets.",
            ));
        }
        fields(db, &target).await
    });
    let fields = reading.await?;
    if fields.iter().any(|field| field.name.starts_with('/')) {
        return Err(Refusal::new(
            Code::InvalidTarget,
            "The target reads JSON pointers, so no sheet fits it. Send it JSON.",
        ));
    }
    let (kind, bytes) = match format {
        Format::Csv => ("text/csv; charset=utf-8", template::csv(&fields)),
        Format::Xlsx => {
            let unfit = |error| {
                Refusal::new(
                    Code::InvalidTarget,
                    format!("The target's fields fit no workbook: {error} Ask for format=csv."),
                )
            };
            (XLSX, template::xlsx(&fields).map_err(unfit)?)
        }
    };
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

/// A set has none.
pub async fn fields(connection: &mut PgConnection, target: &Target) -> Answer<Vec<TargetField>> {
    if target.is_set() {
        return Ok(Vec::new());
    }
    let mut options = Options::default();
    options::pairs(&target.options).iter().try_for_each(|(name, text)| options.set(name, text))?;
    let resolved = resolve(connection, target, &options, None, Grants::Unchecked).await?;
    Ok(template::fields(&resolved.map_err(|mistakes| refuse(&mistakes, true))?.plan))
}
