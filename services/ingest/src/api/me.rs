//! Who a token says that its bearer is.

use axum::Json;
use model::Params;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::Query;
use crate::caller::Caller;
use crate::refusal::Answer;

#[derive(Serialize, ToSchema)]
pub struct Me {
    client: String,
    admin: bool,
    /// Those that the token pins.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    params: Params,
}

/// Read who the token belongs to
#[utoipa::path(get, path = "/v1/me", operation_id = "get_me", tag = "tokens",
    responses(
        (status = 200, description = "The caller", body = Me),
        (status = 400, description = "The request is wrong"),
        (status = 401, description = "No valid token"),
        (status = 503, description = "Try again later"),
    )
)]
pub async fn get(caller: Caller, query: Query) -> Answer<Json<Me>> {
    query.finish()?;
    let mut params = Params::new();
    caller.pin(&mut params, |_| true);
    Ok(Json(Me { admin: caller.is_admin(), client: caller.client, params }))
}
