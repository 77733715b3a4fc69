//! Storing and showing targets.

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::events::{self, Audit, AuditKind};
use ledger::targets::{self, Summary};
use model::options::{self, Options};
use model::target::{Right, StoredTarget, Target};
use model::{Code, Notice};

use records::template::Sheet;
use serde::Serialize;
use serde_json::json;
use sqlx::PgConnection;
use tables::resolve::{Grants, Mistake, Resolved};
use utoipa::ToSchema;

use super::extract::{Admin, NoQuery, Query, Segment};
use super::template;
use crate::accept::members::{self, InSet};
use crate::accept::resolving::{resolve, stored_target, unknown_target};
use crate::body;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::target_file::TargetFile;

const LARGEST_TARGET: usize = 1 << 20;

pub const TOML: [(HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/toml")];

#[derive(Serialize, ToSchema)]
pub struct Targets {
    items: Vec<Summary>,
}

fn audit<'a>(kind: AuditKind, admin: &'a Caller, name: &'a str, version: i32) -> Audit<'a> {
    let detail = json!({"version": version});
    Audit { kind, actor: &admin.client, client: &admin.client, target: Some(name), import: None, detail }
}

fn mentions(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
}

fn shown(target: &Target, version: i32, warnings: Vec<Notice>) -> Json<StoredTarget> {
    Json(StoredTarget { target: json!(target), version, warnings })
}

/// Store a target
#[utoipa::path(put, path = "/v1/targets/{name}", operation_id = "put_target", tag = "targets",
    params(
        ("name" = String, Path),
        ("target_version" = Option<i32>, Query, description = "Answer 409 if the target is at another version. 0 stands for none"),
    ),
    request_body(content((String = "application/toml"), (Object = "application/json"))),
    responses(
        (status = 201, description = "The new target, with its version and any warnings", body = Object),
        (status = 200, description = "The same, for one that it replaces", body = Object),
        (status = 403), (status = 409), (status = 413), (status = 422),
    )
)]
pub async fn put(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    headers: HeaderMap,
    mut query: Query,
    body: Body,
) -> Answer<Response> {
    let expected = query.parse("target_version", "a whole number")?;
    query.finish()?;
    let bytes = body::read_all(body, LARGEST_TARGET).await?;
    let text = str::from_utf8(&bytes)
        .map_err(|_| Refusal::new(Code::InvalidTarget, "The target is not UTF-8. Save it as that."))?;
    let file = TargetFile::parse(text, mentions(&headers, header::CONTENT_TYPE, "json"))?;
    let (options, mut mistakes) = file.check(&name);
    let storing = ingest.ledger.transact(async |db| {
        let warnings = match check(db, &file.target, &options).await? {
            Ok(resolved) if mistakes.is_empty() => resolved.warnings.into_iter().map(Notice::from).collect(),
            outcome => {
                mistakes.extend(outcome.err().into_iter().flatten());
                return Err(file.refuse(&mistakes));
            }
        };
        let before = targets::lock_version(db, &name).await?;
        ensure_version(expected, before)?;
        let status = if before > 0 { StatusCode::OK } else { StatusCode::CREATED };
        let version = targets::put(db, &file.target, file.toml).await?;
        events::record(db, audit(AuditKind::TargetStored, &admin, &name, version)).await?;
        Ok((status, shown(&file.target, version, warnings)).into_response())
    });
    storing.await
}

fn ensure_version(expected: Option<i32>, version: i32) -> Answer<()> {
    let message = match expected.filter(|&expected| expected != version) {
        None => return Ok(()),
        Some(0) => {
            "There is a target of this name already. Choose another name, or edit that one.".to_owned()
        }
        Some(_) if version == 0 => "The target has been deleted. Store it as a new one.".to_owned(),
        Some(expected) => {
            format!("The target is at version {version}, not {expected}. Read it again, and redo the edit.")
        }
    };
    Err(Refusal::new(Code::TargetChanged, message))
}

/// A set is checked with each of its targets.
async fn check(
    connection: &mut PgConnection,
    target: &Target,
    options: &Options,
) -> Answer<Result<Resolved, Vec<Mistake>>> {
    if !target.is_set() {
        return resolve(connection, target, options, None, Grants::Checked).await;
    }
    let members = match members::find(connection, target).await? {
        Ok(members) => members,
        Err(mistakes) => return Ok(Err(mistakes)),
    };
    // A wrong option has been reported with its line.
    let mut given = options::pairs(&target.options);
    given.retain(|(name, text)| Options::default().set(name, text).is_ok());
    for member in &members {
        match InSet::resolve(connection, &member.target, (&given, None), Grants::Checked).await {
            Err(refusal) if !refusal.is_passing() => {
                return Ok(Err(vec![Mistake::new(
                    &["files".into(), member.patterns[0].clone()],
                    refusal.0.detail,
                )]));
            }
            resolved => drop(resolved?),
        }
    }
    resolve(connection, &members::with_actor(target, &members), options, None, Grants::Checked).await
}

/// Read a target
///
/// A ticket gets only its `name`, `version`, `fields` and the formats of its `templates`, whether it is a `set`, and whether its `allow` has `changes`.
#[utoipa::path(get, path = "/v1/targets/{name}", operation_id = "get_target", tag = "targets",
    params(("name" = String, Path)),
    responses(
        (status = 200, description = "The target", content((Object = "application/json"), (String = "application/toml"))),
        (status = 403), (status = 404), (status = 422),
        (status = 409, description = "What is stored cannot be read"),
    )
)]
pub async fn get(
    ingest: Ingest,
    caller: Caller,
    Segment(name): Segment,
    headers: HeaderMap,
    _: NoQuery,
) -> Answer<Response> {
    template::permit(&caller, &name)?;
    let stored = ingest.ledger.transact(async |db| stored_target(db, &name).await).await?;
    if caller.ticket.is_some() {
        let (target, version) = (&stored.target, stored.version);
        let template = ingest.ledger.transact(async |db| template::of(db, &caller, target).await).await?;
        let sheets =
            [Sheet::Xlsx, Sheet::Csv].into_iter().filter(|&sheet| template.obstacle(sheet).is_none());
        let templates = Vec::from_iter(sheets.map(|sheet| sheet.to_string()));
        let allow = Vec::from_iter(target.allow.iter().filter(|word| *word == <&str>::from(Right::Changes)));
        let own = json!({
            "name": name, "version": version, "set": target.is_set(), "allow": allow,
            "fields": template.fields, "templates": templates,
        });
        return Ok(Json(own).into_response());
    }
    let toml = || stored.source.clone().or_else(|| toml::to_string(&stored.target).ok());
    Ok(match mentions(&headers, header::ACCEPT, "toml").then(toml).flatten() {
        Some(toml) => (TOML, toml).into_response(),
        None => shown(&stored.target, stored.version, Vec::new()).into_response(),
    })
}

/// List the targets that the token is for
#[utoipa::path(get, path = "/v1/targets", operation_id = "list_targets", tag = "targets",
    responses((status = 200, description = "The targets, by name", body = Targets))
)]
pub async fn list(ingest: Ingest, caller: Caller, _: NoQuery) -> Answer<Json<Targets>> {
    let mut items = ingest.ledger.transact(async |db| targets::list(db).await).await?;
    items.retain(|target| caller.has_target(&target.name));
    Ok(Json(Targets { items }))
}

/// Delete a target
#[utoipa::path(delete, path = "/v1/targets/{name}", operation_id = "delete_target", tag = "targets",
    params(("name" = String, Path)),
    responses(
        (status = 204, description = "It is deleted; its running imports go on"),
        (status = 403), (status = 404),
    )
)]
pub async fn delete(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    _: NoQuery,
) -> Answer<StatusCode> {
    let deleting = ingest.ledger.transact(async |db| {
        let version = targets::delete(db, &name).await?.ok_or_else(|| unknown_target(&name))?;
        events::record(db, audit(AuditKind::TargetDeleted, &admin, &name, version)).await?;
        Ok(StatusCode::NO_CONTENT)
    });
    deleting.await
}
