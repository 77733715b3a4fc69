//! What an undo must know of a table as it is now: its triggers, the role's grants, and what refers to it.

use model::journal::{Action, Page, Shape};
use model::plan::{DeferredKey, Node, Plan};
use sqlx::PgConnection;

use crate::catalog::{self, Access, OnDelete, Referrer};

pub struct Surroundings<'a> {
    pub access: Access,
    /// Only if the undo deletes in the table, or foreign keys follow its updates.
    pub references: Vec<Reference<'a>>,
}

pub struct Reference<'a> {
    pub referrer: Referrer,
    /// To the referring table.
    pub access: Access,
    /// Where no foreign key says so: the node whose rows refer.
    pub node: Option<&'a Node>,
}

impl<'a> Surroundings<'a> {
    /// Leaves these keys to the database, unless a delete would change the rows that have them.
    pub fn overlook(&mut self, keys: &[DeferredKey]) {
        self.references.retain(|Reference { referrer, .. }| {
            let is_listed =
                keys.iter().any(|key| (&key.table, &key.columns) == (&referrer.table, &referrer.columns));
            !is_listed || referrer.on_delete != OnDelete::Refuse || referrer.acts_on_update
        });
    }

    /// For each of its shapes.
    pub async fn of_page(
        connection: &mut PgConnection,
        plan: &'a Plan,
        page: &Page,
    ) -> sqlx::Result<Vec<Self>> {
        let names: Vec<_> = page.shapes.iter().map(|shape| &shape.table.name).collect();
        let mut all = Vec::new();
        for (place, access) in Access::of(connection, None, &names).await?.into_iter().enumerate() {
            let deletes = page.parts().any(|part| part.shape == place && part.action == Action::Insert);
            let references = match deletes || !access.followed.is_empty() {
                true => references(connection, plan, &page.shapes[place]).await?,
                false => Vec::new(),
            };
            all.push(Self { access, references });
        }
        Ok(all)
    }
}

async fn references<'a>(
    connection: &mut PgConnection,
    plan: &'a Plan,
    shape: &Shape,
) -> sqlx::Result<Vec<Reference<'a>>> {
    let keys = catalog::referrers(connection, &shape.table.name).await?;
    let mut all: Vec<_> = keys.into_iter().map(|key| (key, None)).collect();
    for node in &plan.nodes {
        for implied in implied_by(plan, node, shape) {
            let is_declared = |key: &Referrer| {
                key.table == implied.table && implied.columns.iter().all(|c| key.columns.contains(c))
            };
            if !all.iter().any(|(key, node)| node.is_none() && is_declared(key)) {
                all.push((implied, Some(node)));
            }
        }
    }
    let names: Vec<_> = all.iter().map(|(referrer, _)| &referrer.table).collect();
    let accesses = if all.is_empty() { Vec::new() } else { Access::of(connection, None, &names).await? };
    Ok(all
        .into_iter()
        .zip(accesses)
        .map(|((referrer, node), access)| Reference { referrer, access, node })
        .collect())
}

/// A node's link to its parent and its lookups, as far as they lead to this table.
fn implied_by(plan: &Plan, node: &Node, shape: &Shape) -> Vec<Referrer> {
    let is_below = node.parent.is_some_and(|parent| plan.nodes[parent].table.name == shape.table.name);
    let mut implied = Vec::from_iter(Referrer::of_link(&plan.nodes, node).filter(|_| is_below));
    for (column, fill) in node.table.columns.iter().zip(&node.fills) {
        let source = fill.lookup().map(|lookup| &plan.lookups[lookup].source);
        implied.extend(source.filter(|source| source.table == shape.table.name).map(|source| Referrer {
            table: node.table.name.clone(),
            columns: vec![column.name.clone()],
            referenced: vec![source.id_column.clone()],
            on_delete: OnDelete::Refuse,
            acts_on_update: false,
        }));
    }
    implied
}
