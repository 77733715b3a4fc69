//! Creating rows for unknown names, but only for those that are written.

use model::cells::{Cell, Cells};
use model::journal::Page;
use model::plan::Node;
use model::reject::Code;
use model::tally::Tally;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::lookup::Names;
use crate::write::changes::ChangeSet;
use crate::write::frame::Frame;
use crate::write::journaling;
use crate::write::rules::{Change, Rule, rule};
use crate::write::statement::probe;

/// The rows of a frame whose names in one column have no row. Until they have, they are NULL and count as missing.
pub struct Unknown<'a> {
    pub names: &'a Names,
    /// The column's names, by the frame's rows.
    pub cells: Cells,
    pub rows: Vec<usize>,
}

impl Unknown<'_> {
    /// Whether it takes the stored row to tell if a name is written.
    pub fn depends_on_stored(&self, node: &Node) -> bool {
        let column = self.names.site.1;
        !node.is_in_key(column)
            && (rule(node, column) != Rule::Overwrite || node.fills[column].can_stand_in())
    }

    /// Gives these rows their ids.
    pub async fn create(
        &self,
        connection: &mut PgConnection,
        frame: &mut Frame<'_>,
        rows: &[usize],
        (tally, page): (&mut Tally, &mut Option<Page>),
    ) -> Result<(), Stop> {
        if rows.is_empty() {
            return Ok(());
        }
        let (plan, ids) = (frame.writer.plan, frame.columns[self.names.site.1].to_mut());
        let zone = frame.writer.options.timezone.as_deref();
        let lookup = self.names.lookup(plan);
        let shape = page.as_ref().map(|_| journaling::created_shape(plan, lookup)).transpose()?;
        let columns =
            shape.as_ref().map(|shape| journaling::created_columns(shape, lookup)).unwrap_or_default();
        let asked: Vec<_> =
            shape.iter().flat_map(|shape| columns.iter().map(|&c| &shape.table.columns[c])).collect();
        let (fresh, created) = self.names.create(connection, plan, zone, (&self.cells, rows), &asked).await?;
        if let (Some(page), Some(shape)) = (page, &shape) {
            journaling::created(page, shape, lookup, columns.into_iter().zip(created.columns));
        }
        let (fresh, created) = (fresh.ids(&self.cells), created.count);
        if rows.iter().any(|&row| fresh.get(row) == Cell::Null) {
            let message = format!(
                "A name does not lead to exactly one row of {}, even after creating one",
                lookup.source.table
            );
            return Err(Stop::Unfit(Code::UnknownName, message));
        }
        *ids = ids
            .iter()
            .zip(fresh.iter())
            .map(|(known, fresh)| if known == Cell::Null { fresh } else { known })
            .collect();
        let counts = tally.lookups.entry(lookup.name.clone()).or_default();
        counts.missing -= rows.len() as u64;
        counts.created += created as u64;
        counts.matched += rows.len().saturating_sub(created) as u64;
        Ok(())
    }
}

/// Once a table's changes are decided, creates rows for the names that it will write. True if a stored row got an id,
/// so that they must be decided again.
pub async fn create_written(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    node: usize,
    columns: &mut [Unknown<'_>],
) -> Result<bool, Stop> {
    let (table, mut is_outdated) = (&mut set.tables[node], false);
    for unknown in columns {
        let (column, rows) = (unknown.names.site.1, unknown.rows.iter().copied());
        let is_offered = |&row: &usize| {
            matches!(table.changes[row], Change::Update | Change::Keep)
                && table.frame.for_update(row, column) != Cell::Absent
        };
        let offered: Vec<_> = rows.clone().filter(is_offered).collect();
        let mut written = match rule(table.frame.node(), column) {
            Rule::Overwrite => offered,
            // Should the row change after it was found, its update misses, and the attempt is rolled back.
            Rule::FillNull => probe::with_null(connection, &table.frame, &offered, column).await?,
            Rule::Stamp | Rule::Leave => Vec::new(),
        };
        is_outdated |= !written.is_empty();
        written.extend(rows.filter(|&row| table.changes[row] == Change::Insert));
        written.sort_unstable();
        unknown.create(connection, &mut table.frame, &written, (&mut set.tally, &mut set.page)).await?;
        unknown.rows.retain(|row| written.binary_search(row).is_err());
    }
    Ok(is_outdated)
}
