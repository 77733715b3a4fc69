//! The other tables of a set that refer to a mirror's. Their files may be about to point their rows elsewhere, so a
//! row that they refer to is deleted only once all files have been written.

use model::catalog::ForeignKey;
use model::options::Mode;
use model::plan::{Node, Plan, RunPlan};

use super::kept;
use crate::scope::constants;
use crate::sql::{Statement, all_of, compare, join, quote, stored};
use crate::write::statement::marks::unmarked;
use crate::write::statement::matching::{stored_part, table};
use crate::write::writer::Writer;

pub struct Dependents<'a> {
    plan: &'a Plan,
    keys: Vec<Dependent<'a>>,
    /// Those that refer to it through a table that has no file.
    indirect: Vec<Writer<'a>>,
}

struct Dependent<'a> {
    writer: Writer<'a>,
    node: &'a Node,
    key: &'a ForeignKey,
}

impl<'a> Dependents<'a> {
    /// `set` has a writer for each run.
    pub fn among(plan: &'a Plan, set: &[Writer<'a>]) -> Self {
        let deleted = plan.deleted_with(0).into_iter().map(|node| &plan.nodes[node]);
        let deleted: Vec<_> =
            deleted.filter(|node| node.soft_delete().is_none()).map(|node| &node.table.name).collect();
        let mut keys = Vec::new();
        for &writer in set.iter().filter(|writer| number(writer.plan) != number(plan)) {
            for node in &writer.plan.nodes {
                let own = node.table.foreign_keys.iter().filter(|key| deleted.contains(&&key.references));
                keys.extend(own.map(|key| Dependent { writer, node, key }));
            }
        }
        let is_reached = |other: &&Writer<'a>| {
            let reaches =
                |own: &RunPlan| number(other.plan).is_some_and(|other| own.reaches.contains(&other));
            !deleted.is_empty() && plan.run.as_ref().is_some_and(reaches)
        };
        Self { plan, keys, indirect: set.iter().filter(is_reached).copied().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.indirect.is_empty()
    }

    /// That the root row `t` need not wait. What refers to its children, or through another table, is not looked into.
    pub fn none_refers(&self) -> Vec<String> {
        let none = |own: &Dependent<'_>| {
            self.refers(own, "true").map_or("false".to_owned(), |refers| format!("NOT {refers}"))
        };
        self.keys.iter().map(none).chain(self.indirect.first().map(|_| "false".to_owned())).collect()
    }

    /// The tables of the indirect ones that are mirrored too. By this mirror's turn, they have only their files' rows.
    pub fn mirrored_indirectly(&self) -> Vec<String> {
        let mirrored = self.indirect.iter().filter(|writer| writer.options.mode() == Mode::Mirror);
        mirrored.flat_map(|writer| &writer.plan.nodes).map(|node| node.table.name.to_string()).collect()
    }

    /// For each that is mirrored too: its table, and that a row of its file refers to the root row `t`.
    pub fn mirrored(&self) -> Vec<(String, impl Fn(&mut Statement) -> String + Send + Sync)> {
        let mirrored = self.keys.iter().filter(|own| own.writer.options.mode() == Mode::Mirror);
        let condition = |own: &'_ Dependent<'a>| {
            let (writer, node, key) = (own.writer, own.node, own.key);
            // One that deletes after this mirror still has the rows that its file lacks.
            let is_earlier = node.parent.is_none() && number(writer.plan) < number(self.plan);
            let refers = move |statement: &mut Statement| {
                let kept = is_earlier.then(|| format!("NOT {}", kept::lacks(writer.plan)));
                let rows = all_of(constants(node, statement).into_iter().chain(unmarked(node)).chain(kept));
                self.refers(&Dependent { writer, node, key }, &rows).unwrap_or("false".to_owned())
            };
            (node.table.name.to_string(), refers)
        };
        mirrored.map(condition).collect()
    }

    /// Notes the rows `t` that wait. Only those go later, and none that the set has written since.
    pub fn hold(&self, rows: &str) -> String {
        format!("CREATE TEMP TABLE {} ON COMMIT DROP AS SELECT {} AS key {rows}", self.held(), self.key())
    }

    pub fn is_held(&self) -> String {
        format!("EXISTS (SELECT FROM {} held WHERE held.key = {})", self.held(), self.key())
    }

    pub fn held(&self) -> String {
        format!("{}_held", kept::name(self.plan))
    }

    fn key(&self) -> String {
        let root = self.plan.root();
        format!(
            "ROW({})::text",
            join(root.key_parts().into_iter().map(|part| stored_part(root, part)), ", ", "")
        )
    }

    /// `rows` is a condition on the dependent's own rows, which it calls `t` too. None for a key to a child's table.
    fn refers(&self, Dependent { node, key, .. }: &Dependent<'_>, rows: &str) -> Option<String> {
        let columns = || key.columns.iter().map(|&column| &node.table.columns[column]);
        let same = columns().zip(&key.referenced_columns).map(|(ours, theirs)| {
            compare(
                &format!("t.{}", quote(theirs)),
                "=",
                &format!("d.{}", quote(&ours.name)),
                &ours.value_type,
            )
        });
        let selected = join(columns().map(stored), ", ", "");
        (key.references == self.plan.root().table.name).then(|| {
            format!(
                "EXISTS (SELECT FROM (SELECT {selected} FROM {} t WHERE {rows}) d WHERE {})",
                table(node),
                all_of(same)
            )
        })
    }
}

fn number(plan: &Plan) -> Option<u32> {
    plan.run.as_ref().map(|run| run.number)
}
