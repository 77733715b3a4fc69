//! What a role may do with a table, and what else stands between a statement and its rows.

use model::catalog::Name;
use model::plan::Followed;
use model::tally::TableCounts;
use sqlx::PgConnection;
use sqlx::postgres::types::Oid;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Access {
    /// The table and its partitions.
    relations: Vec<Oid>,
    pub can_read: bool,
    pub can_lock: bool,
    /// It may call the table's sequences by name, and give a value to any column.
    pub can_draw_ids: bool,
    /// Policies may hide rows from the current role.
    pub is_filtered: bool,
    pub has_rules: bool,
    /// Tables inherit from it, and are no partitions.
    pub has_heirs: bool,
    /// A trigger may hold a delete back.
    pub has_delete_trigger: bool,
    /// As for a [`Table`](model::catalog::Table), but as it is now.
    pub has_before_trigger: bool,
    #[sqlx(json)]
    pub followed: Followed,
}

impl Access {
    /// With no `role`, the current one's.
    pub async fn of(
        connection: &mut PgConnection,
        role: Option<&str>,
        tables: &[&Name],
    ) -> sqlx::Result<Vec<Self>> {
        let (schemas, names): (Vec<_>, Vec<_>) =
            tables.iter().map(|table| (table.schema.as_str(), table.name.as_str())).unzip();
        sqlx::query_as(include_str!("access.sql"))
            .bind(schemas)
            .bind(names)
            .bind(role)
            .fetch_all(connection)
            .await
    }

    /// Why its rows cannot be journaled, whatever its keys.
    pub fn obstacle(&self, table: &Name) -> Option<String> {
        match self {
            Self { can_read: false, .. } => Some(format!("its role may not read table {table}")),
            Self { has_rules: true, .. } => Some(format!("table {table} has rules")),
            Self { has_heirs: true, .. } => Some(format!("other tables inherit from table {table}")),
            _ => None,
        }
    }

    /// The locking clauses of the queries that together lock rows and read them all. The last one's answer counts.
    ///
    /// Locking passes over the rows that a policy lets us read but not update.
    pub fn readings(&self, lock: &'static str) -> Vec<&'static str> {
        match (self.can_lock, self.is_filtered) {
            (true, true) => vec![lock, ""],
            (true, false) => vec![lock],
            (false, _) => vec![""],
        }
    }

    /// The rows that this session has updated and deleted in each table. None if the server does not count them.
    ///
    /// No statement reports what foreign keys do, and this takes no grant. Only a difference means anything.
    pub async fn writes_so_far(
        connection: &mut PgConnection,
        tables: &[&Self],
    ) -> sqlx::Result<Option<Vec<TableCounts>>> {
        let numbered =
            tables.iter().zip(0..).flat_map(|(table, n)| table.relations.iter().map(move |&id| (n, id)));
        let (places, relations): (Vec<i32>, Vec<Oid>) = numbered.unzip();
        if places.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let query = sqlx::query_as(
            "select coalesce(sum(pg_stat_get_xact_tuples_updated(id)), 0)::bigint,
                    coalesce(sum(pg_stat_get_xact_tuples_deleted(id)), 0)::bigint
             from unnest($1::int[], $2::oid[]) t (place, id) where current_setting('track_counts')::bool
             group by place order by place",
        );
        let rows: Vec<(i64, i64)> = query.bind(places).bind(relations).fetch_all(connection).await?;
        let counts = |&(updated, deleted): &(i64, i64)| TableCounts {
            inserted: 0,
            updated: updated.unsigned_abs(),
            deleted: deleted.unsigned_abs(),
        };
        Ok((!rows.is_empty()).then(|| rows.iter().map(counts).collect()))
    }
}
