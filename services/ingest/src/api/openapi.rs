//! The API's description: what the handlers say of themselves, and what holds for them all.

use axum::Json;
use axum::routing::{MethodRouter, get};
use model::options::Options;
use utoipa::PartialSchema;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Info, OpenApi, Required, SecurityRequirement};

use crate::Ingest;

pub fn route(mut description: OpenApi) -> MethodRouter<Ingest> {
    description.info = Info::new("Longshore", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    if let Some(submit) = description.paths.paths.get_mut("/v1/imports").and_then(|path| path.post.as_mut()) {
        let option = |name: &&str| {
            let parameter = ParameterBuilder::new().name(*name).parameter_in(ParameterIn::Query);
            parameter.required(Required::False).schema(Some(String::schema())).build().into()
        };
        submit.parameters.get_or_insert_default().extend(Options::NAMES.iter().map(option));
        submit.description =
            Some("Also takes `param.NAME` for each of the target's params, and `map.COLUMN`.".to_owned());
    }
    get(Json(description))
}
