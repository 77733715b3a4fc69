//! The API's description: what the handlers say of themselves, and what holds for them all.

use axum::Json;
use axum::routing::{MethodRouter, get};
use ledger::causes::Cause;
use model::changes::ChangeAction;
use model::import::KindName;
use model::import::WaitReason;
use model::options::Options;
use model::preview::FieldUse;
use model::problem::Problem;
use model::{Code, Notice, reject};
use strum::VariantArray;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, RefOr, Required, Response, Schema, SecurityRequirement};
use utoipa::{PartialSchema, ToSchema};

use crate::state::Ingest;

pub fn route(mut description: OpenApi) -> MethodRouter<Ingest> {
    description.info = Info::new("Longshore", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    for path in ["/v1/imports", "/v1/imports/{id}/retry", "/v1/uploads/{id}/preview"] {
        let option = |name: &&str| {
            let parameter = ParameterBuilder::new().name(*name).parameter_in(ParameterIn::Query);
            parameter.required(Required::False).schema(Some(String::schema())).build().into()
        };
        if let Some(operation) =
            description.paths.paths.get_mut(path).and_then(|path| path.post.as_mut().or(path.get.as_mut()))
        {
            operation.parameters.get_or_insert_default().extend(Options::NAMES.iter().map(option));
        }
    }
    describe_problems(&mut description);
    for schema in [WaitReason::name(), KindName::name(), ChangeAction::name(), FieldUse::name()] {
        open_enum(&mut description, &schema);
    }
    list_codes(&mut description, &Notice::name(), Code::of_notices());
    list_codes(&mut description, &Problem::name(), Code::of_refusals());
    list_codes(&mut description, &Cause::name(), reject::Code::VARIANTS);
    get(Json(description))
}

/// Later releases add values, which a client made from an `enum` would refuse.
fn open_enum(description: &mut OpenApi, schema: &str) {
    let schemas = &mut description.components.get_or_insert_default().schemas;
    if let Some(RefOr::T(Schema::Object(schema))) = schemas.get_mut(schema) {
        schema.examples = schema.enum_values.take().unwrap_or_default();
    }
}

/// As examples, for the same reason.
fn list_codes(description: &mut OpenApi, schema: &str, codes: impl IntoIterator<Item: Into<&'static str>>) {
    let schemas = &mut description.components.get_or_insert_default().schemas;
    if let Some(RefOr::T(Schema::Object(schema))) = schemas.get_mut(schema)
        && let Some(RefOr::T(Schema::Object(code))) = schema.properties.get_mut("code")
    {
        code.examples = codes.into_iter().map(|code| code.into().into()).collect();
    }
}

/// Every refusal's body is a problem, so a handler names only the status. Any route may give 400, 401 and 503.
fn describe_problems(description: &mut OpenApi) {
    let mut schemas = vec![(Problem::name().into(), Problem::schema())];
    Problem::schemas(&mut schemas);
    description.components.get_or_insert_default().schemas.extend(schemas);
    let paths = description.paths.paths.values_mut();
    let operations = paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.put, &mut path.delete]);
    for responses in operations.flatten().map(|operation| &mut operation.responses.responses) {
        for status in ["400", "401", "503"] {
            responses.entry(status.to_owned()).or_insert_with(|| Response::new("").into());
        }
        for (status, response) in responses {
            if let (true, RefOr::T(response)) = (status.starts_with(['4', '5']), response) {
                let problem = Content::new(Some(Ref::from_schema_name(Problem::name())));
                response.content.insert("application/problem+json".to_owned(), problem.into());
                if response.description.is_empty() {
                    response.description = meaning(status).to_owned();
                }
            }
        }
    }
}

fn meaning(status: &str) -> &'static str {
    match status {
        "400" => "The request is wrong",
        "401" => "No valid token",
        "403" => "The token does not allow it",
        "404" => "Not found",
        "409" => "It conflicts with an import",
        "413" => "Too large",
        "429" => "Too many open imports",
        "503" => "Try again later",
        _ => "It cannot be used",
    }
}
