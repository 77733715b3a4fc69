//! Making a ticket, and telling a browser of its own.

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use jiff::Timestamp;
use ledger::events::{self, Audit, AuditKind};
use ledger::tickets::{self, Terms};
use ledger::{Request, imports};
use model::Code;
use model::kind::Task;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::extract::NoQuery;
use crate::accept::intake;
use crate::ask::Ask;
use crate::caller::{Caller, new_token, token_hash};
use crate::json_texts::{self, Fields};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::{body, ticket};

const LARGEST_REQUEST: usize = 64 << 10;
const USUAL_SECONDS: u32 = 3600;
const MOST_SECONDS: u32 = 86_400;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TicketRequest<'a> {
    target: String,
    /// All of the target's that the caller's token does not pin.
    #[serde(borrow)]
    #[schema(value_type = Option<Object>)]
    params: Option<Fields<'a>>,
    /// The browser may override those that every client may give, but for `dry_run=true`.
    #[serde(borrow)]
    #[schema(value_type = Option<Object>)]
    options: Option<Fields<'a>>,
    #[serde(borrow)]
    #[schema(value_type = Option<Object>)]
    meta: Option<Fields<'a>>,
    /// In seconds: an hour by default.
    #[schema(minimum = 1, maximum = 86400)]
    expires_in: Option<u32>,
    /// For each file, as it is sent.
    #[schema(minimum = 1)]
    max_bytes: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct NewTicket {
    id: Uuid,
    /// Shown only this once.
    token: String,
    /// Of the import page, with the token in its fragment.
    url: String,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
pub struct OwnTicket {
    target: String,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
    max_bytes: Option<u64>,
    /// It may make only dry runs.
    dry_run: bool,
    /// Once it is spent: its latest import that is no dry run.
    import: Option<Uuid>,
}

fn invalid(detail: impl Into<String>) -> Refusal {
    Refusal::new(Code::InvalidTokenRequest, detail)
}

/// Make a ticket: a token with which a browser can do one import
#[utoipa::path(post, path = "/v1/tickets", operation_id = "create_ticket", tag = "tokens", request_body = TicketRequest, responses(
    (status = 201, description = "The ticket, which is shown only this once", body = NewTicket),
    (status = 403), (status = 404), (status = 409), (status = 413), (status = 422),
))]
pub async fn create(
    ingest: Ingest,
    caller: Caller,
    _: NoQuery,
    headers: HeaderMap,
    body: Body,
) -> Answer<(StatusCode, Json<NewTicket>)> {
    let bytes = body::read_all(body, LARGEST_REQUEST).await?;
    let asked: TicketRequest = serde_json::from_slice(&bytes).map_err(|error| {
        invalid(format!(
            "{error}. Send JSON with target, and if needed params, options, meta, expires_in and max_bytes."
        ))
    })?;
    let (seconds, max_bytes) = (asked.expires_in.unwrap_or(USUAL_SECONDS), asked.max_bytes);
    if !(1..=MOST_SECONDS).contains(&seconds) || max_bytes == Some(0) {
        return Err(invalid(format!(
            "Give expires_in as 1 to {MOST_SECONDS} seconds, and max_bytes as 1 or more."
        )));
    }
    let options = json_texts::options(asked.options.unwrap_or_default()).map_err(invalid)?;
    let meta = json_texts::meta(asked.meta.unwrap_or_default()).map_err(invalid)?;
    let params = json_texts::of(asked.params.unwrap_or_default()).map_err(invalid)?;
    let ask = Ask {
        target: Some(asked.target),
        params,
        request: Request { options, meta, ..Request::default() },
        ..Ask::default()
    };
    caller.permit(&ask)?;

    let token = new_token(ticket::PREFIX);
    let creating = ingest.ledger.transact(async |db| {
        // So that what its import would be refused for is told to the backend, and not to its user.
        let new = intake::prepare(db, &caller, ask, Task::Load { original: Uuid::nil() }).await?;
        let Request { options, meta, .. } = new.request;
        let max_bytes = max_bytes.map(|most| most.min(ingest.limits.upload_bytes));
        let terms = Terms { target: new.target, params: new.params, options, meta, max_bytes };
        let made = tickets::create(db, [&token_hash(&token), &caller.token_hash], &terms, seconds).await?;
        let Terms { params, meta, .. } = &terms;
        let detail =
            json!({"ticket_id": made.id, "params": params, "meta": meta, "expires_at": made.expires_at});
        let (client, target) = (&caller.client, Some(terms.target.as_str()));
        let kind = AuditKind::TicketCreated;
        events::record(db, Audit { kind, actor: client, client, target, import: None, detail }).await?;
        Answer::Ok(made)
    });
    let made = creating.await?;
    let url = format!("{}/embed#ticket={token}", public_url(&ingest, &headers));
    Ok((StatusCode::CREATED, Json(NewTicket { id: made.id, token, url, expires_at: made.expires_at })))
}

/// With no setting, browsers are taken to reach Longshore as this request did.
fn public_url(ingest: &Ingest, headers: &HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let given = ingest.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/').to_owned());
    given.or(host.map(|host| format!("http://{host}"))).unwrap_or_default()
}

/// Read the caller's own ticket
#[utoipa::path(get, path = "/v1/ticket", operation_id = "get_ticket", tag = "tokens", responses(
    (status = 200, description = "The ticket", body = OwnTicket),
    (status = 404, description = "The token is no ticket"),
))]
pub async fn own(ingest: Ingest, caller: Caller, _: NoQuery) -> Answer<Json<OwnTicket>> {
    let own = caller
        .ticket
        .ok_or_else(|| Refusal::new(Code::NotFound, "The token is no ticket. Ask GET /v1/me about it."))?;
    let made = ingest.ledger.transact(async |db| imports::of_ticket(db, own.id).await).await?;
    let import =
        ticket::spent_on(&made).and(made.iter().rfind(|entry| entry.kind().is_kept())).map(|entry| entry.id);
    Ok(Json(OwnTicket {
        target: own.terms.target.clone(),
        expires_at: own.expires_at,
        max_bytes: own.terms.max_bytes,
        dry_run: own.terms.is_for_dry_runs(),
        import,
    }))
}
