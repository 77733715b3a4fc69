//! Deleting rows together with their children.

use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use postgres::fault::{FOREIGN_KEY_VIOLATION, RESTRICT_VIOLATION};
use sqlx::postgres::PgDatabaseError;
use sqlx::{PgConnection, Row};

use super::matching::table;
use crate::sql::{Statement, all_of, compare, join};
use crate::write::frame::{links, stored};

/// Which of a node's rows `t` to delete.
pub struct Chosen {
    pub statement: Statement,
    /// The rest of the DELETE: any USING, and the WHERE.
    pub clauses: String,
    /// A condition on the key that PostgreSQL does not test again for a row that it has had to wait for.
    pub recheck: Option<String>,
}

pub struct Deleted {
    pub rows: usize,
    /// Those that fail the recheck. The caller must roll back if there are any.
    pub wrongly: usize,
}

/// Their children go in the same statement, so that they are counted and no foreign key has to cascade. They go by
/// the parents that were really deleted: one that another writer has just taken out of the condition keeps its own.
pub async fn delete(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    Chosen { mut statement, clauses, recheck }: Chosen,
    tally: &mut Tally,
) -> sqlx::Result<Deleted> {
    let mut below = vec![(node, clauses)];
    for child in node + 1..plan.nodes.len() {
        let is_below = |parent: &usize| below.iter().any(|(doomed, _)| doomed == parent);
        if let Some(parent) = plan.nodes[child].parent.filter(is_below) {
            below.push((child, under_deleted(plan, child, parent, &mut statement)));
        }
    }
    let (mut deletes, mut counts) = (Vec::new(), Vec::new());
    for (doomed, chosen) in &below {
        let (own, links) = (&plan.nodes[*doomed], links(plan, *doomed));
        let linked = links
            .iter()
            .enumerate()
            .map(|(n, link)| format!("{} AS \"link {n}\"", stored(own, link.parent_column)));
        let key = own.staged_key().into_iter().filter(|_| *doomed == node && recheck.is_some());
        let returned = join(linked.chain(key.map(|column| stored(own, column))), ", ", "1");
        deletes.push(format!("d{doomed} AS (DELETE FROM {} t {chosen} RETURNING {returned})", table(own)));
        counts.push(format!("(SELECT count(*) FROM d{doomed})"));
    }
    counts
        .push(format!("(SELECT count(*) FROM d{node} t WHERE NOT {})", recheck.as_deref().unwrap_or("true")));
    let sql = format!("WITH {} SELECT {}", deletes.join(", "), counts.join(", "));
    let counts = statement.fetch(connection, sql).await?;
    for (at, (doomed, _)) in below.iter().enumerate() {
        tally.table(plan.nodes[*doomed].table.name.to_string()).deleted +=
            counts.try_get::<i64, _>(at)? as u64;
    }
    let count = |at| counts.try_get::<i64, _>(at).map(|count| count as usize);
    Ok(Deleted { rows: count(0)?, wrongly: count(below.len())? })
}

/// The WHERE for a child's rows whose parent this statement deletes.
fn under_deleted(plan: &Plan, child: usize, parent: usize, statement: &mut Statement) -> String {
    let own = &plan.nodes[child];
    let own_links = links(plan, parent).into_iter().enumerate().filter(|(_, link)| link.child == child);
    let (ours, theirs): (Vec<_>, Vec<_>) =
        own_links.map(|(n, link)| (stored(own, link.column), format!("d.\"link {n}\""))).unzip();
    let is_linked = format!("({}) IN (SELECT {} FROM d{parent} d)", ours.join(", "), theirs.join(", "));
    format!("WHERE {}", all_of(constants(own, statement).into_iter().chain([is_linked])))
}

/// That `t` is within the scope set by params and constants.
pub fn constants(node: &Node, statement: &mut Statement) -> Vec<String> {
    let constant = |(column, fill): (usize, &Fill)| {
        let Fill::Constant(text) = fill else { return None };
        let value_type = &node.table.columns[column].value_type;
        Some(compare(&stored(node, column), "=", &statement.constant(text, value_type), value_type))
    };
    node.fills.iter().enumerate().filter_map(constant).collect()
}

/// Whether the refusal comes from a foreign key between a child and its parent.
pub fn is_link(plan: &Plan, refusal: &PgDatabaseError) -> bool {
    let is_named_link = |node: &Node| {
        let Some(parent) = node.parent else { return false };
        let mut keys =
            node.table.foreign_keys.iter().filter(|key| key.references == plan.nodes[parent].table.name);
        keys.any(|key| refusal.constraint() == Some(&key.name))
    };
    matches!(refusal.code(), FOREIGN_KEY_VIOLATION | RESTRICT_VIOLATION)
        && plan.nodes.iter().any(is_named_link)
}
