//! The fields of a name that has several parts.

use model::names::shown;
use model::plan::{Field, Fill, Input, Node, Purpose};
use model::target::{Child, ColumnRule};

use crate::resolve::resolver::{Resolver, under};

impl Resolver<'_> {
    /// Adds an input for each later part of a name that has several.
    pub(in crate::resolve) fn name_parts(&mut self, path: &[String], rule: &Child, node: &mut Node) {
        for (name, rule) in &rule.columns {
            let Some(column) = node.table.find(name) else { continue };
            let (path, lookup) = (under(path, &["columns", name]), node.fills[column].lookup());
            // A lookup that could not be resolved has its own mistake.
            if lookup.is_none() && rule.lookup.is_some() {
                continue;
            }
            let parts =
                lookup.map(|lookup| self.plan.lookups[lookup].later_parts.clone()).unwrap_or_default();
            if let Some(message) = misfit(rule, parts.len() + 1) {
                self.mistake(&path, message);
                continue;
            }
            let is_mapped = |name: &&String| node.parent.is_none() && node.table.find(name) == Some(column);
            if let Some(name) = self.options.map.keys().find(is_mapped).filter(|_| !parts.is_empty()) {
                let message = format!(
                    "Column {} is looked up by several fields, and map names one. Change its from in the target.",
                    shown(name)
                );
                self.mistake(&under(&[], &["options", "map", name]), message);
            }
            let (Fill::Field(first), Some(from)) = (&node.fills[column], &rule.from) else { continue };
            for (part, from) in parts.into_iter().zip(from.all().iter().skip(1)) {
                node.inputs.push(Input {
                    inherited: None,
                    purpose: Purpose::NamePart(column),
                    name: node.table.columns[column].name.clone(),
                    value_type: part.value_type,
                    field: Field {
                        from: Some(from.clone()),
                        lookup: None,
                        label: None,
                        description: None,
                        ..first.clone()
                    },
                });
            }
        }
    }
}

/// Why a column's keys cannot give a name of so many parts.
fn misfit(rule: &ColumnRule, parts: usize) -> Option<String> {
    let fields = rule.from.as_ref().map_or(1, |from| from.all().len());
    let single = [
        ("sql", rule.sql.is_some()),
        ("default", rule.default.is_some()),
        ("truncate_bytes", rule.truncate_bytes.is_some()),
    ];
    match single.into_iter().find(|(_, is_given)| *is_given) {
        Some((key, _)) if parts > 1 => Some(format!(
            "{key} is for one name, and this lookup matches {parts} columns. Remove it, or match one column."
        )),
        _ if fields == parts => None,
        _ if parts > 1 => Some(format!(
            "The lookup matches {parts} columns, and from names {}. List a field for each, in the order of match.",
            rule.from.as_ref().map_or(0, |_| fields)
        )),
        _ => Some(
            "A list in from is for a lookup with as many columns in match. Name one field, or combine several with sql."
                .to_owned(),
        ),
    }
}
