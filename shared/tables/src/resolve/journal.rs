//! What stands in the way of a journal.

use model::plan::Journaling;

use super::resolver::Resolver;
use crate::catalog::Access;

impl Resolver<'_> {
    pub(super) async fn journal(&mut self) -> sqlx::Result<()> {
        if !self.options.keeps_journal() || self.params.is_none() || !self.mistakes.is_empty() {
            return Ok(());
        }
        let (mut journaling, created) = (Journaling::default(), std::mem::take(&mut self.lookup_tables));
        let tables = self.plan.nodes.iter().map(|node| &node.table).chain(&created);
        let names: Vec<_> = tables.map(|table| &table.name).collect();
        let accesses = Access::of(self.connection, self.plan.actor.role.as_deref(), &names).await?;
        let (of_nodes, of_created) = accesses.split_at(self.plan.nodes.len());
        for (node, access) in self.plan.nodes.iter().zip(of_nodes) {
            journaling.obstacle = journaling.obstacle.or_else(|| access.obstacle(&node.table.name));
            journaling.can_draw_ids.push(access.can_draw_ids);
            journaling.followed.push(access.followed.clone());
        }
        let created = created.into_iter().zip(of_created);
        journaling.created = created.map(|(table, access)| (access.obstacle(&table.name), table)).collect();
        self.plan.journal = Some(journaling);
        Ok(())
    }
}
