//! The pages of journals.

use model::ImportId;
use model::journal::Packed;
use sqlx::PgConnection;

/// Where a page stands in its journal.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Heading {
    pub number: i64,
    /// The root rows on it.
    pub records: i32,
}

pub async fn add(connection: &mut PgConnection, id: ImportId, page: &Packed) -> sqlx::Result<()> {
    let query = sqlx::query("insert into longshore.journal (import_id, records, page) values ($1, $2, $3)");
    query.bind(id).bind(page.records as i32).bind(&page.bytes).execute(connection).await.map(drop)
}

/// In the order in which they were written.
pub async fn headings(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<Heading>> {
    let query =
        sqlx::query_as("select number, records from longshore.journal where import_id = $1 order by 1");
    query.bind(id).fetch_all(connection).await
}

/// None if it has been purged.
pub async fn page(connection: &mut PgConnection, id: ImportId, number: i64) -> sqlx::Result<Option<Vec<u8>>> {
    let query = sqlx::query_scalar("select page from longshore.journal where import_id = $1 and number = $2");
    query.bind(id).bind(number).fetch_optional(connection).await
}
