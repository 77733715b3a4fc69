//! An import's rejects, grouped by what went wrong.

use model::options::suggested;
use model::{ImportId, Remedy};
use serde::{Deserialize, Deserializer, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

use crate::rejects;

/// Only so many rejects are read, so that an answer costs the same however many there are.
const MOST_COUNTED: i64 = 100_000;
const MOST_CAUSES: i64 = 50;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Causes {
    /// The largest first.
    pub items: Vec<Cause>,
    /// How many rejects were grouped: the first 100,000 in the file at most.
    pub counted: u64,
    /// There are further rejects, or more than 50 causes.
    pub more: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Cause {
    /// In a set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub code: String,
    /// A place in a nested record has no positions, as in `items[].price`.
    pub column: Option<String>,
    pub constraint: Option<String>,
    pub count: u64,
    /// The first three.
    pub examples: Vec<Example>,
    /// The option that the messages name as a remedy.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "with_suggestions")]
    pub options: Vec<Remedy>,
}

fn with_suggestions<'de, D: Deserializer<'de>>(name: D) -> Result<Vec<Remedy>, D::Error> {
    let remedy =
        |name: String| Remedy { values: suggested(&name).iter().map(ToString::to_string).collect(), name };
    Ok(Option::deserialize(name)?.map(remedy).into_iter().collect())
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Example {
    /// In a set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub index: u64,
    pub line: Option<u64>,
    pub message: String,
}

/// Of one file of a set, or of all the import.
pub async fn read(connection: &mut PgConnection, id: ImportId, file: Option<u32>) -> sqlx::Result<Causes> {
    rejects::walk_the_index(connection).await?;
    let span = if file.is_some() { rejects::span(file) } else { 0..i64::MAX };
    let query = sqlx::query_scalar(include_str!("causes.sql")).bind(id).bind(MOST_COUNTED).bind(MOST_CAUSES);
    let Json(causes) =
        query.bind(span.start).bind(span.end).bind(rejects::INDEX_BITS).fetch_one(connection).await?;
    Ok(causes)
}
