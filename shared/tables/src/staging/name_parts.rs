//! A name of several fields must have all of them or none.

use model::cells::Cell;
use model::names::shown;
use model::plan::Plan;
use model::reject::Code;
use records::Parsed;

use super::refuse::refuse;

/// An absent part keeps what is stored, so it cannot pass for NULL: that would be the name of another row.
pub fn check_name_parts(plan: &Plan, parsed: &mut Parsed) {
    for (node, own) in plan.nodes.iter().enumerate() {
        for (_, slots) in own.names_in_parts() {
            for row in 0..parsed.batch.row_count(node) {
                let is_absent =
                    |&slot: &usize| parsed.batch.nodes[node].columns[slot].get(row) == Cell::Absent;
                let absent = slots.iter().copied().find(is_absent);
                let Some(slot) = absent.filter(|_| !slots.iter().all(is_absent)) else { continue };
                let field = own.field(slot).and_then(|field| field.from.as_deref()).unwrap_or_default();
                refuse(plan, parsed, (node, row, slot), Code::InvalidValue, |place| {
                    format!(
                        "{place}: the name lacks its field {}, which is absent, or blank under blank=keep. Give all \
                         of the name's fields, with a null for one that has no value, or give none.",
                        shown(field)
                    )
                });
            }
        }
    }
}
