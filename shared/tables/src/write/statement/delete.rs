//! Deleting rows together with their children, or marking them where there is a `soft_delete`.

use model::catalog::Index;
use model::plan::{Node, Plan};
use model::tally::Tally;
use postgres::fault::{FOREIGN_KEY_VIOLATION, RESTRICT_VIOLATION};
use sqlx::postgres::PgDatabaseError;
use sqlx::{PgConnection, Row};

use super::marks::{marking, unmarked};
use super::matching::table;
use crate::scope::constants;
use crate::sql::{Statement, all_of, join};
use crate::write::frame::{links, stored};
use crate::write::writer::Writer;

/// Which of a node's rows `t` to delete.
pub struct Chosen {
    pub statement: Statement,
    /// A relation that the condition uses beside `t`.
    pub beside: Option<String>,
    pub condition: String,
    /// A condition on the key that PostgreSQL does not test again for a row that it has had to wait for.
    pub recheck: Option<String>,
}

pub struct Deleted {
    pub rows: usize,
    /// Each node, with its rows.
    pub by_node: Vec<(usize, u64)>,
    /// Those that fail the recheck. The caller must roll back if there are any.
    pub wrongly: usize,
}

/// Their children go in the same statement, so that they are counted and no foreign key has to cascade. They go by
/// the parents that were really deleted: one that another writer has just taken out of the condition keeps its own.
pub async fn delete(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    node: usize,
    Chosen { mut statement, beside, condition, recheck }: Chosen,
    tally: &mut Tally,
) -> sqlx::Result<Deleted> {
    let (plan, mut below) = (writer.plan, vec![(node, condition)]);
    for child in plan.deleted_with(node).into_iter().skip(1) {
        let parent = plan.nodes[child].parent.unwrap_or_default();
        below.push((child, under_deleted(plan, child, parent, &mut statement)));
    }
    let (mut deletes, mut counts) = (Vec::new(), Vec::new());
    for (doomed, condition) in &below {
        let (own, links) = (&plan.nodes[*doomed], links(plan, *doomed));
        let linked = links
            .iter()
            .enumerate()
            .map(|(n, link)| format!("{} AS \"link {n}\"", stored(own, link.parent_column)));
        let key = own.key_index().filter(|_| *doomed == node && recheck.is_some());
        let key = key.into_iter().flat_map(Index::used_columns).map(|column| stored(own, column));
        let returned = join(linked.chain(key), ", ", "1");
        let (command, with) = match own.soft_delete() {
            Some(_) => {
                let marks = marking(own, writer.options.timezone.as_deref(), &mut statement);
                (format!("UPDATE {} t SET {marks}", table(own)), "FROM")
            }
            None => (format!("DELETE FROM {} t", table(own)), "USING"),
        };
        let beside = beside.as_ref().filter(|_| *doomed == node);
        let beside = beside.map(|relation| format!("{with} {relation}")).unwrap_or_default();
        let condition = all_of([condition.clone()].into_iter().chain(unmarked(own)));
        deletes.push(format!("d{doomed} AS ({command} {beside} WHERE {condition} RETURNING {returned})"));
        counts.push(format!("(SELECT count(*) FROM d{doomed})"));
    }
    counts
        .push(format!("(SELECT count(*) FROM d{node} t WHERE NOT {})", recheck.as_deref().unwrap_or("true")));
    let sql = format!("WITH {} SELECT {}", deletes.join(", "), counts.join(", "));
    let counts = statement.fetch(connection, sql).await?;
    let count = |at| counts.try_get::<i64, _>(at).map(|count| count as usize);
    let mut by_node = Vec::new();
    for (at, &(doomed, _)) in below.iter().enumerate() {
        by_node.push((doomed, count(at)? as u64));
        tally.table(plan.nodes[doomed].table.name.to_string()).deleted += count(at)? as u64;
    }
    Ok(Deleted { rows: count(0)?, by_node, wrongly: count(below.len())? })
}

/// That `t` is a child's row whose parent this statement deletes.
fn under_deleted(plan: &Plan, child: usize, parent: usize, statement: &mut Statement) -> String {
    let own = &plan.nodes[child];
    let own_links = links(plan, parent).into_iter().enumerate().filter(|(_, link)| link.child == child);
    let (ours, theirs): (Vec<_>, Vec<_>) =
        own_links.map(|(n, link)| (stored(own, link.column), format!("d.\"link {n}\""))).unzip();
    let is_linked = format!("({}) IN (SELECT {} FROM d{parent} d)", ours.join(", "), theirs.join(", "));
    all_of(constants(own, statement).into_iter().chain([is_linked]))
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
