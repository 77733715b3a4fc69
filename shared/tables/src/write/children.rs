//! Faults in a record's tree that show once its names have been looked up, before anything is written.

use std::collections::HashMap;

use model::batch::Batch;
use model::plan::{Fill, Plan};
use model::reject::Reject;

use crate::lookup::{Lookups, Use};
use crate::staging::{push_key_part, repeated_child};

pub enum Fault {
    Lasting(Reject),
    /// Another record may mend it by being written.
    ForNow(Reject),
}

/// The first unknown name, ambiguous name or repeated child key in a record.
pub fn fault_in(plan: &Plan, batch: &Batch, lookups: &Lookups, record: usize) -> Option<Fault> {
    Tree { plan, batch, lookups, record }.fault_at(0, record)
}

struct Tree<'a> {
    plan: &'a Plan,
    batch: &'a Batch,
    lookups: &'a Lookups,
    record: usize,
}

impl Tree<'_> {
    fn fault_at(&self, node: usize, row: usize) -> Option<Fault> {
        self.bad_name(node, row).or_else(|| {
            self.plan.children(node).find_map(|child| {
                let rows = self.batch.nodes[child].under(row);
                rows.clone()
                    .find_map(|row| self.fault_at(child, row))
                    .or_else(|| self.repeated_key(child, rows))
            })
        })
    }

    fn bad_name(&self, node: usize, row: usize) -> Option<Fault> {
        self.lookups.of(node).find_map(|(column, names)| {
            let name = self.batch.nodes[node].columns[column].get(row).value()?;
            let at = Use { site: (node, column), row, record: self.record };
            let reject = at.reject(self.plan, self.batch, names.trouble(self.plan, name)?);
            Some(if names.is_awaited(name) { Fault::ForNow(reject) } else { Fault::Lasting(reject) })
        })
    }

    fn repeated_key(&self, node: usize, rows: std::ops::Range<usize>) -> Option<Fault> {
        let own = &self.plan.nodes[node];
        let key = own.matching.columns();
        if rows.len() < 2 || key.is_empty() || key.iter().any(|&column| own.fills[column] == Fill::Ordinal) {
            return None;
        }
        if own.expression_index().is_some() {
            // Staging has compared them, as only the server can.
            return None;
        }
        let mut seen = HashMap::new();
        for row in rows {
            let mut bytes = Vec::new();
            for &column in key {
                let Some(value) = self.batch.nodes[node].columns[column].get(row).value() else { continue };
                let value_type = &own.table.columns[column].value_type;
                match self.lookups.of(node).find(|(looked_up, _)| *looked_up == column) {
                    Some((_, names)) => {
                        push_key_part(&mut bytes, &names.identity(self.plan, value), &Default::default())
                    }
                    None if value_type.base.name == "citext" => {
                        let folded = String::from_utf8_lossy(value).to_lowercase();
                        push_key_part(&mut bytes, folded.as_bytes(), &value_type.kind)
                    }
                    None => push_key_part(&mut bytes, value, &value_type.kind),
                }
            }
            if let Some(first) = seen.insert(bytes, row) {
                let key = own.table.names_of(key).join(", ");
                return Some(Fault::Lasting(repeated_child(self.plan, self.batch, node, [first, row], &key)));
            }
        }
        None
    }
}
