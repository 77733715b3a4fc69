//! The pages of journals.

use model::ImportId;
use model::journal::{Packed, Page};
use sqlx::PgConnection;

/// A page takes a megabyte or two.
const PAGES_AT_ONCE: i64 = 100;

/// Where a page stands in its journal.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Heading {
    pub number: i64,
    /// The root rows on it.
    pub records: i32,
}

/// The attachments that an undo of the page would need are kept from the sweep for as long as the page is.
pub async fn add(connection: &mut PgConnection, id: ImportId, page: &Packed) -> sqlx::Result<()> {
    let query = sqlx::query_scalar(
        "insert into longshore.journal (import_id, records, page) values ($1, $2, $3) returning number",
    );
    let query = query.bind(id).bind(page.records as i32).bind(&page.bytes);
    let number: i64 = query.fetch_one(&mut *connection).await?;
    let holders = holders_among(connection, &page.key_columns).await?;
    if holders.is_empty() {
        return Ok(());
    }
    let page = Page::unpack(&page.bytes).map_err(|error| sqlx::Error::Decode(error.into()))?;
    let keys = page.old_keys().filter(|old| holders.iter().any(|holder| holder == old.column));
    let keys: Vec<_> = keys.map(|old| old.key).collect();
    let query = sqlx::query(
        "insert into longshore.journal_objects (import_id, number, key, shelf)
         select $1, $2, key, shelf from longshore.objects where key = any ($3)
             and not exists (select from longshore.imports where id = $1 and options -> 'dry_run' = 'true')",
    );
    query.persistent(false).bind(id).bind(number).bind(keys).execute(connection).await.map(drop)
}

/// By a column's name alone, as a holder's rows can also be written through its table's partitions.
async fn holders_among(connection: &mut PgConnection, columns: &[String]) -> sqlx::Result<Vec<String>> {
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let query = sqlx::query_scalar(
        "select distinct holder ->> 'column' from longshore.shelves, jsonb_array_elements(holders) holder
         where holder ->> 'column' = any ($1)",
    );
    query.bind(columns).fetch_all(connection).await
}

/// The keys of the attachments that a page needs, and that have been swept all the same.
pub async fn lost_attachments(
    connection: &mut PgConnection,
    id: ImportId,
    number: i64,
) -> sqlx::Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "select key from longshore.journal_objects j
         where import_id = $1 and number = $2 and not exists (select from longshore.objects where key = j.key)",
    );
    query.bind(id).bind(number).fetch_all(connection).await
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

/// Gives up the journals of these imports, whose rows the caller holds, but for those that an open undo reads.
/// Says how many.
pub(crate) async fn expire(connection: &mut PgConnection, imports: &[ImportId]) -> sqlx::Result<u64> {
    let query = sqlx::query(
        "update longshore.imports i set journal = 'expired' where id = any ($1)
             and not exists (select from longshore.imports where finished_at is null and undo_of = i.id)",
    );
    Ok(query.bind(imports).execute(connection).await?.rows_affected())
}

/// Gives up the journal of an import whose row the caller holds. False if there was none, or it was erased before.
pub async fn erase(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<bool> {
    let query =
        sqlx::query("update longshore.imports set journal = 'erased' where id = $1 and journal <> 'erased'");
    Ok(query.bind(id).execute(connection).await?.rows_affected() > 0)
}

/// Deletes some pages of journals that have been given up, and says how many. At 0, all are gone.
///
/// The caller holds the imports' rows. The attachments that the pages kept fall due for a sweep.
pub async fn delete_some(connection: &mut PgConnection, imports: &[ImportId]) -> sqlx::Result<u64> {
    let query = sqlx::query_scalar(
        "with gone as (
             delete from longshore.journal
             where ctid = any (array(select ctid from longshore.journal where import_id = any ($1) limit $2))
             returning import_id, number
         ), freed as (
             delete from longshore.journal_objects j using gone
             where j.import_id = any ($1) and (j.import_id, j.number) = (gone.import_id, gone.number) returning shelf
         ), due as (
             update longshore.shelves set due_at = now() where id = any (array(
                 select id from longshore.shelves where id in (select shelf from freed) order by id for no key update
             ))
         )
         select count(*) from gone",
    );
    let pages: i64 = query.bind(imports).bind(PAGES_AT_ONCE).fetch_one(&mut *connection).await?;
    if pages == 0 {
        let query = sqlx::query("update longshore.imports set pages_kept = false where id = any ($1)");
        query.bind(imports).execute(connection).await?;
    }
    Ok(pages.unsigned_abs())
}
