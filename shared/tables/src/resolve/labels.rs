//! A field's `label`, which a file may use as its name.

use model::names::{fold, shown};
use model::plan::{Field, Node};

use super::resolver::{Resolver, under};

/// A name that a flat file's header may have, and the label that may stand for it.
#[derive(Clone, Copy)]
struct Name<'a> {
    own: &'a str,
    label: Option<&'a str>,
}

impl<'a> Name<'a> {
    fn of_slot(node: &'a Node, slot: usize, field: &'a Field) -> Self {
        Self { own: field.from.as_deref().unwrap_or(node.slot_name(slot)), label: field.alias() }
    }

    /// But for those that a request has mapped, which are no mistake of the target's.
    fn all(node: &'a Node) -> impl Iterator<Item = Self> {
        let fields = node.field_slots().filter(|(_, field)| !field.is_mapped);
        let others = node.ignore.iter().chain([&node.field]).map(|own| Self { own, label: None });
        fields.map(|(slot, field)| Self::of_slot(node, slot, field)).chain(others)
    }

    /// Why its label will not do beside the other, if it will not.
    fn clash(self, other: Self) -> Option<String> {
        let label = self.label.filter(|_| fold(self.own) != fold(other.own))?;
        let is_taken =
            [Some(other.own), other.label].into_iter().flatten().any(|name| fold(name) == fold(label));
        is_taken.then(|| {
            format!(
                "In a file, the label {} could also mean {}. Choose another.",
                shown(label),
                shown(other.own)
            )
        })
    }
}

impl Resolver<'_> {
    /// Refuses one that could be taken for another field's name, in this node or an earlier one.
    pub(super) fn labels(&mut self, path: &[String], node: &Node) {
        let earlier: Vec<_> = self.plan.nodes.iter().flat_map(Name::all).collect();
        let mut mistakes = Vec::new();
        for (slot, field) in node.field_slots() {
            let name = Name::of_slot(node, slot, field);
            let message = match field.label.as_deref().map(fold) {
                Some(label) if label.is_empty() => {
                    Some("A label needs a letter or a digit. Give one, or remove it.".to_owned())
                }

                _ => Name::all(node).chain(earlier.iter().copied()).find_map(|other| name.clash(other)),
            };
            let section = if node.input(slot).is_some() { "fields" } else { "columns" };
            mistakes
                .extend(message.map(|text| (under(path, &[section, node.slot_name(slot), "label"]), text)));
        }
        if mistakes.is_empty() {
            let clashes = earlier.iter().filter_map(|name| Name::all(node).find_map(|own| name.clash(own)));
            mistakes.extend(clashes.map(|message| (path.to_vec(), message)));
        }
        for (path, message) in mistakes {
            self.mistake(&path, message);
        }
    }
}
