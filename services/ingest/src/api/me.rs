//! Who a token says that its bearer is.

use axum::Json;
use model::Params;
use model::options::Options;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::NoQuery;
use crate::caller::Caller;
use crate::refusal::Answer;

#[derive(Serialize, ToSchema)]
pub struct Me {
    client: String,
    admin: bool,
    /// Those that the token pins.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    params: Params,
    /// Those that the token may give only to a target that lists them in `allow`.
    #[schema(value_type = Vec<String>)]
    restricted_options: &'static [&'static str],
}

/// Read who the token belongs to
#[utoipa::path(get, path = "/v1/me", operation_id = "get_me", tag = "tokens",
    responses((status = 200, description = "The caller", body = Me))
)]
pub async fn get(caller: Caller, _: NoQuery) -> Answer<Json<Me>> {
    let mut params = Params::new();
    caller.pin(&mut params, |_| true);
    let admin = caller.is_admin();
    let restricted_options = if admin { &[] } else { Options::PRIVILEGED };
    Ok(Json(Me { admin, client: caller.client, params, restricted_options }))
}
