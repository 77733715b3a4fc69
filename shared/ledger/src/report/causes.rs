//! An import's rejects, grouped by what went wrong.

use model::options::suggested;
use model::{ImportId, Remedy};
use serde::{Deserialize, Deserializer, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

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
    pub index: u64,
    pub line: Option<u64>,
    pub message: String,
}

pub async fn read(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Causes> {
    crate::rejects::walk_the_index(connection).await?;
    let query = sqlx::query_scalar(
        r#"with places as (
               select code, place, constraint_name, remedy, count(*), max(index) as last,
                      (array_agg(index order by index))[:3] as examples
               from (
                   select index, code collate "C", place collate "C", constraint_name collate "C", remedy collate "C"
                   from longshore.rejects where import_id = $1 order by index limit $2
               ) first
               group by code, place, constraint_name, remedy
           ), causes as (
               -- A step of its own, as the pattern is too slow to run for every reject.
               select code, regexp_replace(place, '[[][0-9]+]', '[]', 'g') as place, constraint_name, remedy,
                      sum(count) filter (where index = examples[1]) as count, max(last) as last,
                      (array_agg(index order by index))[:3] as examples
               from places, unnest(examples) index
               group by 1, 2, 3, 4
           ), shown as (
               select code, place as "column", constraint_name as "constraint", remedy as options, count,
                      examples[1] as first, (
                   select json_agg(example order by index) from (
                       select index, line, message from longshore.rejects where import_id = $1 and index = any (examples)
                   ) example
               ) as examples
               from (select * from causes order by count desc, examples[1] limit $3) largest
           )
           select json_build_object(
               'items', (select coalesce(json_agg(shown order by count desc, first), '[]') from shown),
               'counted', coalesce(sum(count), 0),
               'more', count(*) > $3 or exists (
                   select from longshore.rejects where import_id = $1 and index > (select max(last) from causes)
               )
           ) from causes"#,
    );
    let Json(causes) = query.bind(id).bind(MOST_COUNTED).bind(MOST_CAUSES).fetch_one(connection).await?;
    Ok(causes)
}
