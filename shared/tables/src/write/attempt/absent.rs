//! An attempt's step for children that the file no longer has.

use std::collections::HashSet;

use model::cells::Cells;
use sqlx::PgConnection;

use super::level::Outcome;
use super::{Attempt, Stop};
use crate::sql::{self, Statement, Wire, all_of};
use crate::write::statement::delete::delete;
use crate::write::statement::frame::{Frame, Input};
use crate::write::statement::matching::{scope, table};

impl Attempt<'_> {
    /// Deletes the stored children that their parent's array lacks.
    pub async fn delete_absent(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
    ) -> Result<(), Stop> {
        let (plan, above) = (self.writer.plan, &self.levels[parent]);
        let was_stored = |&p: &usize| matches!(above.outcomes[p], Outcome::Unchanged | Outcome::Updated);
        let is_given = |&p: &usize| self.batch.nodes[node].is_given(above.frame.rows[p]);
        let parents: Vec<_> = (0..above.outcomes.len()).filter(was_stored).filter(is_given).collect();
        if parents.is_empty() {
            return Ok(());
        }
        let mut frame =
            Frame { node, columns: vec![Cells::default(); plan.nodes[node].fills.len()], ..Frame::default() };
        for (column, cells) in self.link_cells(node, parent, &parents) {
            frame.columns[column] = cells;
        }
        let everyone: Vec<_> = (0..parents.len()).collect();
        let mut input = Input::new(self.writer, &frame, &everyone);
        let (siblings, lock) =
            (all_of(scope(&mut input)), if self.careful { "FOR NO KEY UPDATE" } else { "" });
        let sql = format!(
            "SELECT array_agg(i.n), array_agg(s.ctid), array_agg(s.tableoid) FROM {}
             CROSS JOIN LATERAL (SELECT t.ctid, t.tableoid FROM {} t WHERE {siblings} OFFSET 0 {lock}) s",
            input.relation(),
            table(input.node)
        );
        let result = input.statement.fetch(connection, sql).await?;
        let (owners, tids, partitions) =
            (sql::numbers(&result, 0)?, sql::cells(&result, 1)?, sql::cells(&result, 2)?);
        let places = &self.levels[node].places;
        let kept: HashSet<_> = places
            .tids
            .iter()
            .zip(places.partitions.iter())
            .filter(|(tid, _)| tid.value().is_some())
            .collect();
        let absent: Vec<_> =
            (0..tids.len()).filter(|&at| !kept.contains(&(tids.get(at), partitions.get(at)))).collect();
        // A kept row that has moved since the probe would look absent.
        if tids.len() - absent.len() < kept.len() && !self.careful {
            return Err(Stop::Raced);
        }
        if absent.is_empty() {
            return Ok(());
        }
        let at_those_places = |statement: &mut Statement| {
            let (tids, partitions) = (
                statement.array(Wire::TID, &tids, &absent),
                statement.array(Wire::OID, &partitions, &absent),
            );
            format!(
                "(t.ctid, t.tableoid) IN (SELECT unnest({tids}), unnest({partitions})) AND t.ctid = ANY ({tids})"
            )
        };
        if delete(connection, plan, node, &at_those_places, &mut self.tally).await? < absent.len()
            && !self.careful
        {
            return Err(Stop::Raced);
        }
        self.touch(parent, &absent.iter().map(|&at| parents[owners[at]]).collect::<Vec<_>>());
        Ok(())
    }
}
