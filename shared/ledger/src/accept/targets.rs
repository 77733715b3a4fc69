//! Stored targets.

use jiff::Timestamp;
use model::target::Target;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::json::{from_text, to_text};

pub struct Stored {
    pub target: Target,
    pub version: i32,
    pub source: Option<String>,
}

#[derive(Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = TargetSummary)]
pub struct Summary {
    pub name: String,
    /// Empty for a set.
    pub table: String,
    pub params: Vec<String>,
    pub version: i32,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
}

/// Stores a target and gives its version, which rises only if its meaning has changed. Those of its sets then rise too.
pub async fn put(connection: &mut PgConnection, target: &Target, source: Option<&str>) -> sqlx::Result<i32> {
    let (name, definition) = (&target.name, to_text(target)?);
    let query = sqlx::query(
"update longshore.targets set version = version + 1, updated_at = now()
         where name <> $1 and jsonb_path_exists(definition::jsonb, '$.files.* ? (@ == $name)', jsonb_build_object('name', $1::text))
           and not exists (select from longshore.targets where name = $1 and definition::text = $2)",
);
    query.bind(name).bind(&definition).execute(&mut *connection).await?;
    let query = sqlx::query_scalar(
        "insert into longshore.targets as t (name, version, definition, source) values ($1, 1, $2::text::json, $3)
         on conflict (name) do update
         set version = t.version + (t.definition::text is distinct from $2)::integer,
             definition = excluded.definition, source = $3, updated_at = now()
         returning version",
    );
    query.bind(name).bind(definition).bind(source).fetch_one(connection).await
}

pub async fn get(connection: &mut PgConnection, name: &str) -> sqlx::Result<Option<Stored>> {
    if !Target::is_valid_name(name) {
        return Ok(None);
    }
    let sql = "select definition::text, version, source from longshore.targets where name = $1 and definition is not null";
    let row: Option<(String, i32, Option<String>)> =
        sqlx::query_as(sql).bind(name).fetch_optional(connection).await?;
    row.map(|(definition, version, source)| Ok(Stored { target: from_text(&definition)?, version, source }))
        .transpose()
}

/// 0 if there is no such target. It keeps others who ask from storing it until the transaction ends.
pub async fn lock_version(connection: &mut PgConnection, name: &str) -> sqlx::Result<i32> {
    let lock = sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore target ' || $1, 0))");
    lock.bind(name).execute(&mut *connection).await?;
    let sql =
        "select version from longshore.targets where name = $1 and definition is not null for no key update";
    Ok(sqlx::query_scalar(sql).bind(name).fetch_optional(connection).await?.unwrap_or(0))
}

/// Whether or not it can be read.
pub async fn exists(connection: &mut PgConnection, name: &str) -> sqlx::Result<bool> {
    if !Target::is_valid_name(name) {
        return Ok(false);
    }
    let sql = "select exists (select from longshore.targets where name = $1 and definition is not null)";
    sqlx::query_scalar(sql).bind(name).fetch_one(connection).await
}

/// One that cannot be read is listed with what can be, and hides no other.
pub async fn list(connection: &mut PgConnection) -> sqlx::Result<Vec<Summary>> {
    let query = sqlx::query_scalar(
        r#"select jsonb_build_object(
               'name', name, 'table', coalesce(definition ->> 'table', ''), 'version', version, 'updated_at', updated_at,
               'params', jsonb_path_query_array(definition::jsonb, '$.params[*] ? (@.type() == "string")'))
           from longshore.targets where definition is not null order by name"#,
    );
    let summaries: Vec<Json<Summary>> = query.fetch_all(connection).await?;
    Ok(summaries.into_iter().map(|Json(summary)| summary).collect())
}

/// Gives its last version, if there was such a target.
pub async fn delete(connection: &mut PgConnection, name: &str) -> sqlx::Result<Option<i32>> {
    if !Target::is_valid_name(name) {
        return Ok(None);
    }
    let query = sqlx::query_scalar(
        "update longshore.targets set definition = null, source = null, updated_at = now()
         where name = $1 and definition is not null returning version",
    );
    query.bind(name).fetch_optional(connection).await
}
