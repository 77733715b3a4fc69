//! `missing = "create"`.

use model::catalog::Column;
use model::cells::Cells;
use model::plan::{Lookup, Plan};
use sqlx::PgConnection;

use super::names::{Meaning, Names};
use super::query::{Asked, Group};
use crate::journal::journaled;
use crate::sql::{Statement, Wire, join, moment_for, qualified, quote, typed};

#[derive(Default)]
pub struct Created {
    pub count: usize,
    /// Those that were asked for.
    pub columns: Vec<Cells>,
}

impl Names {
    /// Creates a row for each of these names that still has none. Gives what they now mean, and the new rows.
    ///
    /// The lock lasts until the commit, so concurrent chunks create one row between them with no need of a unique
    /// index, and a chunk that rolls back leaves no row behind.
    pub async fn create(
        &self,
        connection: &mut PgConnection,
        plan: &Plan,
        zone: Option<&str>,
        (cells, rows): (&Cells, &[usize]),
        asked: &[&Column],
    ) -> sqlx::Result<(Self, Created)> {
        let lookup = self.lookup(plan);
        sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore lookup ' || $1, 0))")
            .bind(qualified(&lookup.source.table))
            .execute(&mut *connection)
            .await?;
        let known = Self::find(connection, plan, self.site, cells, rows).await?;
        let mut unknown: Vec<_> = rows.iter().filter_map(|&row| cells.get(row).value()).collect();
        unknown.retain(|name| *known.meaning(name) == Meaning::Unknown);
        if unknown.is_empty() {
            return Ok((known, Created::default()));
        }
        let mut statement = Statement::default();
        let sql = insert(lookup, zone, &unknown, &mut statement);
        let created = if asked.is_empty() {
            Created { count: statement.execute(connection, sql).await?, columns: Vec::new() }
        } else {
            let sql =
                format!("{sql} RETURNING {}", join(asked.iter().map(|column| journaled(column)), ", ", ""));
            let columns = statement.columns(connection, sql, usize::MAX).await?.unwrap_or_default();
            Created { count: columns.first().map_or(0, Cells::len), columns }
        };
        Ok((Self::find(connection, plan, self.site, cells, rows).await?, created))
    }
}

fn insert(lookup: &Lookup, zone: Option<&str>, names: &[&[u8]], statement: &mut Statement) -> String {
    let parts = lookup.parts();
    let (mut columns, mut fixed): (Vec<_>, _) =
        (parts.iter().map(|(name, _)| quote(name)).collect(), Vec::new());
    for constant in lookup.scope.iter().chain(&lookup.create) {
        columns.push(quote(&constant.column));
        fixed.push(statement.constant(&constant.text, &constant.value_type));
    }
    for stamp in &lookup.stamps {
        columns.push(quote(&stamp.column));
        fixed.push(moment_for(&stamp.value_type.kind, "statement_timestamp()", zone, statement));
    }
    // Left out, the column would take its default.
    for test in lookup.null_tests.iter().filter(|test| test.is_null) {
        columns.push(quote(&test.column));
        fixed.push(format!("NULL::{}", test.value_type.sql));
    }
    // Of the spellings of one name, the first is stored.
    let rows = |group: &Group<'_>| {
        let given = group.values.iter().enumerate();
        let folded =
            join(given.filter_map(|(part, value)| Some(group.folded(part, value.as_ref()?))), ", ", "");
        let values = group.values.iter().zip(&parts).map(|(value, (_, value_type))| {
            value
                .clone()
                .unwrap_or_else(|| typed(&format!("NULL::{}", Wire::of(value_type).name), value_type))
        });
        let values = join(values.chain(fixed.iter().cloned()), ", ", "");
        format!("(SELECT DISTINCT ON ({folded}) {values} FROM {} ORDER BY {folded}, i.n)", group.relation)
    };
    let rows = join(Asked::new(lookup, names, statement).groups.iter().map(rows), " UNION ALL ", "");
    format!("INSERT INTO {} AS t ({}) {rows}", qualified(&lookup.source.table), columns.join(", "))
}
