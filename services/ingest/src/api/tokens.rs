//! Making, listing and revoking clients' tokens.

use std::collections::BTreeMap;

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use ledger::events::{self, Audit, AuditKind};
use ledger::tokens::{self, Grant, Token};
use model::Code;
use model::names::shown;
use model::options::text_of;
use model::target::Target;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::extract::{Admin, NoQuery, Segment};
use crate::body;
use crate::caller::{ADMIN, Caller, TOKEN_PREFIX, new_token, token_hash};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

const LARGEST_REQUEST: usize = 64 << 10;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenRequest {
    /// Whom it stands for. Also the name of that client's folder in the inbox.
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}$")]
    client: String,
    /// It imports only into these. With none, it only reads.
    targets: Vec<String>,
    /// It imports only with these values: texts, numbers or booleans.
    params: Option<BTreeMap<String, Value>>,
    /// In seconds. Without it, the token holds until it is revoked.
    #[schema(minimum = 1, maximum = 4294967295u32)]
    expires_in: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct NewToken {
    /// Shown only this once.
    token: String,
    #[serde(flatten)]
    about: Token,
}

#[derive(Serialize, ToSchema)]
pub struct Tokens {
    items: Vec<Token>,
}

fn invalid(detail: impl Into<String>) -> Refusal {
    Refusal::new(Code::InvalidTokenRequest, detail)
}

/// One plain part of a path, in any store.
fn is_folder_name(name: &str) -> bool {
    name.len() <= 100
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c))
}

impl TokenRequest {
    fn into_grant(self) -> Answer<Grant> {
        if !is_folder_name(&self.client) {
            return Err(invalid(
                "A client needs a name of up to 100 of A-Z, a-z, 0-9, _, -, . and @ that starts with a letter or digit.",
            ));
        }
        if self.client.eq_ignore_ascii_case(ADMIN) {
            return Err(invalid("The client name admin is the admin's own. Choose another."));
        }
        if let Some(name) = self.targets.iter().find(|name| !Target::is_valid_name(name)) {
            return Err(invalid(format!("No target can be named {}. List each by its name.", shown(name))));
        }
        if self.expires_in == Some(0) {
            return Err(invalid("Give expires_in as 1 second or more, or leave it out."));
        }
        let pins = self.params.into_iter().flatten().map(|(name, value)| {
            let is_scalar = value.is_string() || value.is_u64() || value.is_i64() || value.is_boolean();
            let text = text_of(&value);
            if !is_scalar || name.contains('\0') || text.contains('\0') {
                return Err(invalid(format!("Give param {} as a text with no NUL.", shown(&name))));
            }
            Ok((name, text))
        });
        Ok(Grant { params: pins.collect::<Answer<_>>()?, client: self.client, targets: self.targets })
    }
}

fn audit<'a>(kind: AuditKind, admin: &'a Caller, token: &'a Token) -> Audit<'a> {
    let Token { id, grant, expires_at, .. } = token;
    let detail =
        json!({"token_id": id, "targets": grant.targets, "params": grant.params, "expires_at": expires_at});
    Audit { kind, actor: &admin.client, client: &grant.client, target: None, import: None, detail }
}

/// Make a token
#[utoipa::path(post, path = "/v1/tokens", operation_id = "create_token", tag = "tokens", request_body = TokenRequest, responses(
    (status = 201, description = "The token, which is shown only this once", body = NewToken),
    (status = 403), (status = 413), (status = 422),
))]
pub async fn create(
    ingest: Ingest,
    Admin(admin): Admin,
    _: NoQuery,
    body: Body,
) -> Answer<(StatusCode, Json<NewToken>)> {
    let request: TokenRequest = serde_json::from_slice(&body::read_all(body, LARGEST_REQUEST).await?)
        .map_err(|error| {
            invalid(format!(
                "{error}. Send JSON with client and targets, and if needed params and expires_in."
            ))
        })?;
    let (seconds, grant, token) = (request.expires_in, request.into_grant()?, new_token(TOKEN_PREFIX));
    let creating = ingest.ledger.transact(async |db| {
        let about = tokens::create(db, &token_hash(&token), &grant, seconds).await?;
        events::record(db, audit(AuditKind::TokenCreated, &admin, &about)).await?;
        Ok::<_, Refusal>(about)
    });
    let about = creating.await?;
    Ok((StatusCode::CREATED, Json(NewToken { token, about })))
}

/// List tokens
#[utoipa::path(get, path = "/v1/tokens", operation_id = "list_tokens", tag = "tokens", responses(
    (status = 200, description = "All tokens, newest first, without their secrets", body = Tokens),
    (status = 403),
))]
pub async fn list(ingest: Ingest, _: Admin, _: NoQuery) -> Answer<Json<Tokens>> {
    let items = ingest.ledger.transact(async |db| tokens::list(db).await).await?;
    Ok(Json(Tokens { items }))
}

/// Revoke a token
#[utoipa::path(delete, path = "/v1/tokens/{id}", operation_id = "revoke_token", tag = "tokens", params(("id" = uuid::Uuid, Path)), responses(
    (status = 204, description = "It is revoked, or already was"),
    (status = 403), (status = 404),
))]
pub async fn revoke(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(id): Segment,
    _: NoQuery,
) -> Answer<StatusCode> {
    // Not quoted, as it may be the token itself, given by mistake.
    let unknown =
        || Refusal::new(Code::UnknownToken, "No token has that id. `longshore token list` shows the ids.");
    let id = id.parse().map_err(|_| unknown())?;
    let revoking = ingest.ledger.transact(async |db| {
        let token = tokens::lock(db, id).await?.ok_or_else(unknown)?;
        if token.revoked_at.is_none() {
            tokens::revoke(db, id).await?;
            events::record(db, audit(AuditKind::TokenRevoked, &admin, &token)).await?;
        }
        Ok(StatusCode::NO_CONTENT)
    });
    revoking.await
}
