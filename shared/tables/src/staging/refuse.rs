//! Rejecting a record for one of its values.

use model::batch::State;
use model::plan::{Expression, Plan};
use model::reject::{Code, Reject};
use records::Parsed;

/// A node, one of its rows and one of its slots.
pub type At = (usize, usize, usize);

/// Only a record's first fault is reported. `message` is given the value's place.
pub fn refuse(
    plan: &Plan,
    parsed: &mut Parsed,
    (node, row, slot): At,
    code: Code,
    message: impl FnOnce(&str) -> String,
) {
    if node == 0 {
        parsed.unread.insert((row, slot));
    }
    let record = parsed.batch.record_of(plan, node, row);
    if parsed.batch.records[record].reject() {
        let place = parsed.batch.place(plan, node, row, slot);
        let message = message(&place);
        parsed.rejects.push(Reject::new(&parsed.batch.records[record], code, Some(place), message));
    }
}

/// The records, rejected or not, in which all that one of the root's expressions uses could be read.
pub fn readable_records(parsed: &Parsed, expression: &Expression) -> Vec<usize> {
    let is_readable = |&record: &usize| match parsed.batch.records[record].state {
        State::Sound => true,
        State::Rejected | State::Keyless => {
            expression.inputs.iter().all(|&slot| !parsed.unread.contains(&(record, slot)))
        }
        State::Skipped => false,
    };
    (0..parsed.batch.records.len()).filter(is_readable).collect()
}

/// Notes the records whose key lacks a value only because it could not be read.
pub fn note_keyless(plan: &Plan, Parsed { batch, unread, .. }: &mut Parsed) {
    let root = plan.root();
    let key: Vec<_> = root.staged_key().into_iter().flat_map(|column| root.part_slots(column)).collect();
    for &(record, slot) in unread.iter().filter(|(_, slot)| key.contains(slot)) {
        if batch.records[record].state == State::Rejected
            && batch.nodes[0].columns[slot].get(record).value().is_none()
        {
            batch.records[record].state = State::Keyless;
        }
    }
}

/// The server's message, which may quote a value of any length.
pub fn sentence(error: &str) -> &str {
    error[..error.floor_char_boundary(300)].trim_end_matches('.')
}
