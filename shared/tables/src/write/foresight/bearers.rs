//! Finding the rows of a batch that will have a name once they are written.

use model::catalog::ValueType;
use model::cells::Cell;
use model::plan::{Fill, Lookup, Plan};
use sqlx::PgConnection;

use crate::lookup::{Asked, Site, in_scope};
use crate::write::frame::{Frame, Input};
use crate::{scans, sql};

/// A node whose records show what names their rows will have in a lookup.
pub struct Bearers {
    /// The node, and its column of ids.
    pub ids: Site,
    /// Its column for each part of a name.
    parts: Vec<usize>,
}

impl Bearers {
    /// A view is taken to pass on the columns whose names it shares.
    pub fn of(plan: &Plan, lookup: &Lookup) -> Vec<Self> {
        let of_node = |node: usize| {
            let (table, fills) = (&plan.nodes[node].table, &plan.nodes[node].fills);
            let is_synonyms = lookup.synonyms.as_ref().is_some_and(|synonyms| synonyms.table == table.name);
            if table.name != lookup.source.table && (is_synonyms || !lookup.reads.contains(&table.name)) {
                return None;
            }
            let given = |(name, value_type): (&str, &ValueType)| {
                table.position(name).filter(|&column| {
                    (fills[column].is_staged() || matches!(fills[column], Fill::Constant(_)))
                        && table.columns[column].value_type.base == value_type.base
                })
            };
            let parts = lookup.parts().into_iter().map(given).collect::<Option<_>>()?;
            Some(Self { ids: (node, table.position(&lookup.source.id_column)?), parts })
        };
        (0..plan.nodes.len()).filter_map(of_node).collect()
    }

    /// Each pair of a name's place and a row, of those picked, that has the name and may be within the lookup's `where`.
    pub async fn find(
        &self,
        connection: &mut PgConnection,
        lookup: &Lookup,
        names: &[&[u8]],
        frame: &Frame<'_>,
        picks: &[usize],
    ) -> sqlx::Result<Vec<(usize, usize)>> {
        if names.is_empty() || picks.is_empty() {
            return Ok(Vec::new());
        }
        let (mut input, table) = (Input::new(frame, picks), &frame.node().table);
        let (mut selected, mut columns) = (String::new(), Vec::new());
        for (part, &column) in self.parts.iter().enumerate() {
            let collation = input.value_type(column).loose_collation.as_ref();
            let collation = collation.map(|name| format!(" COLLATE {name}")).unwrap_or_default();
            selected += &format!(", {}{collation} AS p{part}", input.value(column));
            columns.push(format!("t.p{part}"));
        }
        let is_given = |column: usize| {
            matches!(frame.node().fills[column], Fill::Constant(_))
                || picks.iter().all(|&row| frame.for_update(row, column) != Cell::Absent)
        };
        let mut known = Vec::new();
        for name in lookup.tested_columns() {
            let column = table.position(name).filter(|_| table.name == lookup.source.table);
            if let Some(column) = column.filter(|&column| is_given(column)) {
                known.push((name, input.value(column)));
            }
        }
        let value = |column: &str| known.iter().find(|(name, _)| *name == column).map(|(_, sql)| sql.clone());
        let scope = in_scope(lookup, &mut input.statement, value);
        let rows = format!("(SELECT i.n{selected} FROM {} WHERE {scope}) t", input.relation());
        let pairs = Asked::new(lookup, names, &mut input.statement).pairs("t.n", &rows, &columns, "true");
        let sql = format!("SELECT array_agg(n), array_agg(id) FROM ({pairs}) pairs");
        let result = scans::fetch_without_loops(connection, input.statement, sql).await?;
        let rows = sql::numbers(&result, 1)?.into_iter().map(|n| picks[n]);
        Ok(sql::numbers(&result, 0)?.into_iter().zip(rows).collect())
    }
}
