//! A field's `label`, which a file may use as its name.

use model::names::{fold, shown};
use model::plan::{Field, Node};

use super::resolver::{Resolver, under};

impl Resolver<'_> {
    /// Refuses one that could be taken for another field's name.
    pub(super) fn labels(&mut self, path: &[String], node: &Node) {
        let source = |slot: usize, field: &Field| fold(field.from.as_deref().unwrap_or(node.slot_name(slot)));
        for (slot, field) in node.field_slots() {
            let Some(label) = &field.label else { continue };
            let is_rival = |&(other, theirs): &(usize, &Field)| {
                source(other, theirs) != source(slot, field)
                    && (source(other, theirs) == fold(label)
                        || theirs.label.as_deref().map(fold) == Some(fold(label)))
            };
            let message = match node.field_slots().find(is_rival) {
                _ if fold(label).is_empty() => {
                    "A label needs a letter or a digit. Give one, or remove it.".to_owned()
                }
                Some((other, _)) => format!(
                    "In a file, {} could also mean {}. Choose another label.",
                    shown(label),
                    shown(node.slot_name(other))
                ),
                None => continue,
            };
            let section = if node.input(slot).is_some() { "fields" } else { "columns" };
            self.mistake(&under(path, &[section, node.slot_name(slot), "label"]), message);
        }
    }
}
