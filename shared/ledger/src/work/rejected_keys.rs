//! The values by which a set's records may name those that have been rejected.

use std::collections::HashMap;

use model::ImportId;
use model::batch::Record;
use sqlx::PgConnection;
use uuid::Uuid;

/// A record that was rejected.
pub struct Rejected {
    pub file: String,
    pub index: i64,
    pub line: Option<i64>,
}

pub async fn add(connection: &mut PgConnection, id: ImportId, keys: &[(u128, Record)]) -> sqlx::Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    sqlx::query(
"insert into longshore.rejected_keys select $1, * from unnest($2::uuid[], $3::integer[], $4::bigint[], $5::bigint[])
         on conflict do nothing",
)
.bind(id)
.bind(keys.iter().map(|(digest, _)| Uuid::from_u128(*digest)).collect::<Vec<_>>())
.bind(keys.iter().map(|(_, record)| record.file.unwrap_or_default() as i32).collect::<Vec<_>>())
.bind(keys.iter().map(|(_, record)| record.index as i64).collect::<Vec<_>>())
.bind(keys.iter().map(|(_, record)| record.line.map(|line| line as i64)).collect::<Vec<_>>())
.execute(connection).await.map(drop)
}

/// For each of these digests that any has, the last.
pub async fn find(
    connection: &mut PgConnection,
    id: ImportId,
    digests: &[u128],
) -> sqlx::Result<HashMap<u128, Rejected>> {
    let query = sqlx::query_as(
"select d, (select name from longshore.files where import_id = $1 and number = file), index, line
         from unnest($2::uuid[]) d, lateral (
             select * from longshore.rejected_keys where import_id = $1 and digest = d order by file desc, index desc limit 1) k",
);
    let digests: Vec<_> = digests.iter().copied().map(Uuid::from_u128).collect();
    let rows: Vec<(Uuid, _, _, _)> = query.bind(id).bind(digests).fetch_all(connection).await?;
    Ok(rows
        .into_iter()
        .map(|(digest, file, index, line)| (digest.as_u128(), Rejected { file, index, line }))
        .collect())
}
