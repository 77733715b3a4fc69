//! Faults in a record's tree that show once its names have been looked up, before anything is written.

use std::collections::HashMap;

use model::batch::Batch;
use model::names::shown;
use model::plan::{Fill, Lookup, Plan};
use model::reject::{Code, Reject};
use model::target::Missing;

use crate::lookup::{Lookups, Meaning};
use crate::staging::push_key_part;

/// The first unknown name, ambiguous name or repeated child key in a record.
pub fn fault_in(plan: &Plan, batch: &Batch, lookups: &Lookups, record: usize) -> Option<Reject> {
    let (code, place, message) = Tree { plan, batch, lookups }.fault_at(0, record)?;
    Some(Reject::new(&batch.records[record], code, Some(place.clone()), format!("{place}: {message}")))
}

fn is_blank(name: &[u8], lookup: &Lookup) -> bool {
    lookup.name_type.kind.is_text() && name.trim_ascii().is_empty()
}

type Fault = (Code, String, String);

struct Tree<'a> {
    plan: &'a Plan,
    batch: &'a Batch,
    lookups: &'a Lookups,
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
            let (name, lookup) =
                (self.batch.nodes[node].columns[column].get(row).value()?, names.lookup(self.plan));
            let needed = || self.plan.nodes[node].matching.columns().contains(&column);
            let (code, verdict) = match (names.meaning(name), lookup.missing) {
                (Meaning::Unknown, Missing::Create) if is_blank(name, lookup) => {
                    (Code::UnknownName, "is blank, so no row is created for it. Give a name")
                }
                (Meaning::Id(_), _) | (Meaning::Unknown, Missing::Create) => return None,
                (Meaning::Unknown, Missing::Null) if !needed() => return None,
                (Meaning::Unknown, _) => (Code::UnknownName, "matches no row. Correct it, or add it there"),
                (Meaning::Ambiguous, _) => {
                    (Code::AmbiguousName, "leads to more than one row. Tell those rows apart")
                }
            };
            let name = match lookup.name_type.kind.is_text() {
                true => shown(&String::from_utf8_lossy(name)),
                false => "the value".to_owned(),
            };
            let message = format!("in {}, {name} {verdict}.", lookup.source.table);
            Some((code, self.batch.place(self.plan, node, row, column), message))
        })
    }

    fn repeated_key(&self, node: usize, rows: std::ops::Range<usize>) -> Option<Fault> {
        let own = &self.plan.nodes[node];
        let key = own.matching.columns();
        if rows.len() < 2 || key.is_empty() || key.iter().any(|&column| own.fills[column] == Fill::Ordinal) {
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
                let (first, key) =
                    (self.batch.path(self.plan, node, first), own.table.names_of(key).join(", "));
                let message = format!("it has the same key ({key}) as {first}. Remove one of them.");
                return Some((Code::DuplicateChild, self.batch.path(self.plan, node, row), message));
            }
        }
        None
    }
}
