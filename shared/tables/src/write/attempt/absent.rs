//! An attempt's step for children that the file no longer has.

use std::collections::HashSet;

use model::cells::Cells;
use model::target::Absent;
use sqlx::PgConnection;

use super::level::Outcome;
use super::{Attempt, Stop};
use crate::sql::{self, all_of};
use crate::write::statement::delete::{Chosen, delete};
use crate::write::statement::frame::{Frame, Input};
use crate::write::statement::matching::{scope, table};
use crate::write::statement::places::Places;
use crate::write::statement::probe::Found;

/// The stored children of the parents that give this array.
#[derive(Default)]
pub struct Siblings {
    /// For each, its parent's row.
    owners: Vec<usize>,
    places: Places,
}

/// The siblings that no row of the file has found.
///
/// They were read before that search, and each is deleted only if it is still the same version. So it was there to be
/// found, and the file does not have its key.
pub struct Absentees {
    siblings: Siblings,
    picks: Vec<usize>,
}

impl Siblings {
    pub fn without(self, found: &Found) -> Absentees {
        let kept: HashSet<_> = found.rows.iter().map(|&row| found.places.get(row)).collect();
        let picks = (0..self.owners.len()).filter(|&at| !kept.contains(&self.places.get(at))).collect();
        Absentees { siblings: self, picks }
    }
}

impl Absentees {
    /// For each, its parent's row.
    pub fn parents(&self) -> Vec<usize> {
        self.picks.iter().map(|&at| self.siblings.owners[at]).collect()
    }
}

impl Attempt<'_> {
    pub async fn delete_absent(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
        absentees: &Absentees,
    ) -> Result<(), Stop> {
        let Absentees { siblings: Siblings { owners, places }, picks } = absentees;
        if picks.is_empty() {
            return Ok(());
        }
        let frame = self.links_to(node, parent, owners);
        let mut input = Input::new(self.writer, &frame, picks);
        let condition = places.in_scope(&mut input);
        let clauses = format!("USING {} WHERE {condition}", input.unnumbered_relation());
        let chosen = Chosen { statement: input.statement, clauses, recheck: None };
        let deleted = delete(connection, self.writer.plan, node, chosen, &mut self.tally).await?;
        if deleted.rows < picks.len() && !self.careful {
            return Err(Stop::Raced);
        }
        self.touch(parent, &absentees.parents());
        Ok(())
    }

    /// None where absent children are kept.
    pub async fn siblings(
        &self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
    ) -> sqlx::Result<Siblings> {
        let above = &self.levels[parent];
        let was_stored = |&p: &usize| matches!(above.outcomes[p], Outcome::Unchanged | Outcome::Updated);
        let is_given = |&p: &usize| self.batch.nodes[node].is_given(above.frame.rows[p]);
        let parents: Vec<_> = (0..above.outcomes.len()).filter(was_stored).filter(is_given).collect();
        let own = &self.writer.plan.nodes[node];
        if parents.is_empty() || own.absent == Absent::Keep {
            return Ok(Siblings::default());
        }
        let siblings = self.read_siblings(connection, (node, parent), &parents, self.careful).await?;
        if self.careful && own.table.has_rules_or_policies {
            // Locking passes over the rows that a policy lets us delete but not update.
            return self.read_siblings(connection, (node, parent), &parents, false).await;
        }
        Ok(siblings)
    }

    async fn read_siblings(
        &self,
        connection: &mut PgConnection,
        (node, parent): (usize, usize),
        parents: &[usize],
        lock: bool,
    ) -> sqlx::Result<Siblings> {
        let (frame, everyone) = (self.links_to(node, parent, parents), Vec::from_iter(0..parents.len()));
        let mut input = Input::new(self.writer, &frame, &everyone);
        let siblings = all_of(scope(&mut input));
        let sql = format!(
            "SELECT array_agg(i.n), {} FROM {} CROSS JOIN LATERAL (SELECT {} FROM {} t WHERE {siblings} OFFSET 0 {}) s",
            Places::AGGREGATED,
            input.relation(),
            Places::SELECTED,
            table(input.node),
            if lock { "FOR NO KEY UPDATE" } else { "" },
        );
        let result = input.statement.fetch(connection, sql).await?;
        let owners = sql::numbers(&result, 0)?.into_iter().map(|n| parents[n]).collect();
        Ok(Siblings { owners, places: Places::read(&result, 1)? })
    }

    /// A frame of children that hold nothing but their links to these rows.
    fn links_to(&self, node: usize, parent: usize, parents: &[usize]) -> Frame {
        let columns = vec![Cells::default(); self.writer.plan.nodes[node].fills.len()];
        let mut frame = Frame { node, columns, ..Frame::default() };
        for (column, cells) in self.link_cells(node, parent, parents) {
            frame.columns[column] = cells;
        }
        frame
    }
}
