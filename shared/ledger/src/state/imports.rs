//! Reading imports.

use model::ImportId;
use model::layout::Layout;
use model::plan::Plan;
use serde_json::value::RawValue;
use sqlx::PgConnection;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Entry;
use crate::json::{exactly_from_text, readable};

type Row = Json<Box<RawValue>>;
pub(crate) type EntryQuery<'q> = QueryScalar<'q, sqlx::Postgres, Row, PgArguments>;

/// A damaged row is salvaged, so that it can be failed like any other, and holds up nothing.
pub(crate) async fn one(connection: &mut PgConnection, query: EntryQuery<'_>) -> sqlx::Result<Option<Entry>> {
    query.fetch_optional(connection).await?.map(|row| Entry::salvage(row.get())).transpose()
}

/// As [`one`], for any number of rows.
pub(crate) async fn all(connection: &mut PgConnection, query: EntryQuery<'_>) -> sqlx::Result<Vec<Entry>> {
    query.fetch_all(connection).await?.iter().map(|row| Entry::salvage(row.get())).collect()
}

/// The imports that may hold the same records as those of an original, or as one import: all that are linked to them by
/// sharing an original or by being a repair, through any number of steps. The oldest first.
pub async fn family(
    connection: &mut PgConnection,
    original: Option<Uuid>,
    member: Option<ImportId>,
) -> sqlx::Result<Vec<Entry>> {
    let query = sqlx::query_scalar(
        "with recursive family (id, original, repair_of) as (
             select null::uuid, $1::uuid, $2::uuid
             union
             select linked.* from family f, lateral (
                 select id, original, repair_of from longshore.imports where original = f.original
                 union all
                 select id, original, repair_of from longshore.imports where id = f.repair_of
                 union all
                 select id, original, repair_of from longshore.imports
                 where coalesce(removal_of, undo_of, repair_of) = f.id and repair_of is not null
             ) linked
         )
         select to_jsonb(i) from longshore.imports i where id = any (array(select id from family)) order by created_at, id",
    );
    all(connection, query.bind(original).bind(member)).await
}

/// The removals and undos of an import, the oldest first.
pub async fn reversals(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<Entry>> {
    let sql = "select to_jsonb(i) from longshore.imports i
               where coalesce(removal_of, undo_of, repair_of) = $1 and repair_of is null order by created_at, id";
    all(connection, sqlx::query_scalar(sql).bind(id)).await
}

/// Those that a ticket has made, the oldest first.
pub async fn of_ticket(connection: &mut PgConnection, ticket: Uuid) -> sqlx::Result<Vec<Entry>> {
    let sql = "select to_jsonb(i) from longshore.imports i where ticket = $1 order by created_at, id";
    all(connection, sqlx::query_scalar(sql).bind(ticket)).await
}

/// Notes which fields an import's file has.
pub async fn note_fields(connection: &mut PgConnection, id: ImportId, digest: &str) -> sqlx::Result<()> {
    let query = sqlx::query("update longshore.imports set fields_digest = $2 where id = $1");
    query.bind(id).bind(digest).execute(connection).await.map(drop)
}

/// A client's latest import into a target, of a file with these fields, and with these params if any are given.
/// A dry run may have been given up.
pub async fn with_fields(
    connection: &mut PgConnection,
    digest: &str,
    (client, target): (&str, &str),
    params: Option<&model::Params>,
) -> sqlx::Result<Option<Entry>> {
    let query = sqlx::query_scalar(
        "select to_jsonb(i) from longshore.imports i where fields_digest = $1 and client = $2 and target = $3
           and options -> 'dry_run' is distinct from 'true'
           and ($4::jsonb is null or params = $4)
         order by created_at desc limit 1",
    );
    one(connection, query.bind(digest).bind(client).bind(target).bind(params.map(sqlx::types::Json))).await
}

/// See [`Entry::damage`] before showing it.
pub async fn get(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    one(connection, sqlx::query_scalar("select to_jsonb(i) from longshore.imports i where id = $1").bind(id))
        .await
}

/// Those of these imports that exist and can be read: one damaged row does not hide the others.
pub async fn get_readable(connection: &mut PgConnection, ids: &[ImportId]) -> sqlx::Result<Vec<Entry>> {
    let query = sqlx::query_scalar("select to_jsonb(i)::text from longshore.imports i where id = any ($1)");
    query.bind(ids).fetch_all(connection).await.map(readable)
}

/// Reads an import, and keeps others from changing it until the transaction ends.
pub async fn lock(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    let sql = "select to_jsonb(i) from longshore.imports i where id = $1 for no key update";
    one(connection, sqlx::query_scalar(sql).bind(id)).await
}

/// How an import's records are read and written. The layout is known once staging has begun.
pub async fn plan(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<(Plan, Option<Layout>)> {
    let (plan, layout): (String, Option<String>) =
        sqlx::query_as("select plan, layout from longshore.plans where import_id = $1")
            .bind(id)
            .fetch_one(connection)
            .await?;
    Ok((exactly_from_text(&plan)?, layout.as_deref().map(exactly_from_text).transpose()?))
}
