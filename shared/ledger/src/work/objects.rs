//! The objects that Longshore puts in targets' stores. Each is noted before its first byte is written.
//!
//! A location is one target's store and attachment columns. The same bytes from the same client and params get the
//! same key in it, for as long as that object lives.

use std::collections::HashMap;

use model::plan::Plan;
use serde_json::{Value, json};
use sqlx::PgConnection;

use crate::Entry;

/// An object that an import may point rows to, and where its bytes lie in the original's bundle.
#[derive(sqlx::FromRow)]
pub struct Claimed {
    pub key: String,
    pub start: i64,
    pub bytes: i64,
}

/// The parts of the import `$1`, with the ids that they have in the location `$2`.
macro_rules! with_parts {
    ($rest:literal) => {
        concat!(
            "with location as (select sha256(convert_to($2::jsonb::text, 'UTF8')) as id),
             part as not materialized (
                 select p.*, sha256(location.id || p.sha256
                     || convert_to(jsonb_build_array(i.client, i.params, p.extension)::text, 'UTF8')) as digest
                 from location, longshore.imports i join longshore.parts p on p.original = i.original where i.id = $1
             )",
            $rest
        )
    };
}

fn location(entry: &Entry, plan: &Plan) -> Option<Value> {
    let attachments = plan.attachments.as_ref()?;
    Some(json!({"target": entry.target, "store": attachments.store, "holders": attachments.holders(plan)}))
}

/// Keeps an object for each of the import's parts from being swept until the import has ended.
pub async fn claim(connection: &mut PgConnection, entry: &Entry, plan: &Plan) -> sqlx::Result<Vec<Claimed>> {
    // The lock holds back the import's end, which must find the location.
    let running =
        sqlx::query("select from longshore.imports where id = $1 and finished_at is null for share");
    let running = running.bind(entry.id).fetch_optional(&mut *connection).await?;
    let (Some(_), Some(location), Some(attachments)) = (running, location(entry, plan), &plan.attachments)
    else {
        return Ok(Vec::new());
    };
    let query = sqlx::query_as(with_parts!(
        ", located as (
             insert into longshore.shelves (id, target, store, holders, tables, due_at)
             select id, $2 ->> 'target', $2 ->> 'store', $2 -> 'holders', $3, now() + interval '1 day' from location
             on conflict do nothing
         ), different as (
             select distinct on (digest) * from part order by digest
         ), claimed as (
             insert into longshore.objects as o (digest, shelf, key, claimed_by)
             select digest, location.id, $4 || gen_random_uuid() || extension, array[$1] from different, location order by digest
             on conflict (digest) do update set claimed_by = $1 || array(
                 select c from unnest(o.claimed_by) c where c <> $1
                     and not exists (select from longshore.imports where id = c and finished_at is not null)
             )
             returning digest, key
         )
         select key, start, bytes from claimed join different using (digest)"
    ));
    let tables: Vec<_> = plan.nodes.iter().map(|node| node.table.name.to_string()).collect();
    query.bind(entry.id).bind(location).bind(tables).bind(&attachments.prefix).fetch_all(connection).await
}

/// The keys of those of these parts that the import has.
pub async fn keys(
    connection: &mut PgConnection,
    entry: &Entry,
    plan: &Plan,
    names: &[String],
) -> sqlx::Result<HashMap<String, String>> {
    let query = sqlx::query_as::<_, (String, String)>(with_parts!(
        "select name, key from part join longshore.objects using (digest)
         where name = any ($3) and $1 = any (claimed_by)"
    ));
    let keys = query.bind(entry.id).bind(location(entry, plan)).bind(names).fetch_all(connection).await?;
    Ok(keys.into_iter().collect())
}
