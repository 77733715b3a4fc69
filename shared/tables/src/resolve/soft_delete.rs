//! The column that marks a row in place of its deletion.

use model::catalog::{Column, Kind};
use model::names::shown;
use model::options::Mode;
use model::plan::{Fill, Node};
use model::target::{Absent, Child};

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    pub(super) fn soft_delete(&mut self, path: &[String], rule: &Child, node: &mut Node) {
        let (Some(name), path) = (&rule.soft_delete, under(path, &["soft_delete"])) else { return };
        let Some(place) = self.column(&path, &node.table, name) else { return };
        let means_it = |name: &String| node.table.find(name) == Some(place);
        let is_link = rule.parent.keys().any(means_it)
            || node.table.foreign_keys.iter().any(|key| key.columns.contains(&place));
        let fault = unfit(&node.table.columns[place]).or_else(|| {
            if rule.columns.keys().any(means_it) {
                return Some(
                    "is also under [columns], and a column has one source. Remove that entry".to_owned(),
                );
            }
            is_link.then(|| "refers to another row. Choose a column that only marks".to_owned())
        });
        if let Some(fault) = fault {
            self.mistake(&path, format!("The soft_delete column {} {fault}.", shown(name)));
        }
        if let Some(why) = node.parent.and_then(|parent| self.why_deleted(parent)) {
            let message = format!(
                "These children would be marked, but their parents deleted: {why}. \
                 Give the parent a soft_delete too, or remove this one."
            );
            self.mistake(&path, message);
        }
        node.fills[place] = Fill::SoftDelete;
    }

    /// What really deletes a node's rows, if anything but a removal does.
    fn why_deleted(&self, node: usize) -> Option<String> {
        let own = Some(&self.plan.nodes[node]).filter(|own| own.soft_delete().is_none())?;
        match own.parent {
            None => (self.options.mode() == Mode::Mirror)
                .then(|| format!("mode=mirror deletes rows of {}", own.table.name)),
            Some(_) if own.absent == Absent::Delete => {
                Some(format!("a row of {} is deleted when its array lacks it", own.table.name))
            }
            Some(parent) => self.why_deleted(parent),
        }
    }
}

fn unfit(column: &Column) -> Option<String> {
    match column.value_type.kind {
        _ if column.generated => {
            Some("is computed by the database. Choose the column that it is computed from".to_owned())
        }
        Kind::Timestamp(_) | Kind::TimestampTz(_) if column.not_null => Some(
            "is NOT NULL, but a row that is not marked has NULL there. Drop the NOT NULL, or choose another"
                .to_owned(),
        ),
        Kind::Timestamp(_) | Kind::TimestampTz(_) | Kind::Bool => None,
        _ => Some(format!(
            "is {}. Choose a timestamp, or a boolean that is true for a deleted row",
            column.value_type.sql
        )),
    }
}
