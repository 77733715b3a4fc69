//! An empty file with the fields that a target takes.

use model::names::fold;
use model::plan::{Field, Node, Plan};
use model::preview::TargetField;
use rust_xlsxwriter::{Format, Note, Workbook, XlsxError};

use crate::fields::slots::{ELEMENT, is_inherited};
use crate::rejects::write_row;
use crate::repair::escape::escape;

/// Each name once, as in a flat file.
pub fn fields(plan: &Plan) -> Vec<TargetField> {
    let mut all = Vec::<TargetField>::new();
    for (place, node) in plan.nodes.iter().enumerate() {
        for (slot, field) in node.field_slots().filter(|&(slot, field)| is_asked_for(node, slot, field)) {
            let own = match field.from.as_deref() {
                Some(ELEMENT) => &node.field,
                from => from.unwrap_or(node.slot_name(slot)),
            };
            // Rows are grouped by the field's own name.
            let is_grouping =
                plan.nodes.iter().flat_map(|node| &node.group_by).any(|name| fold(name) == fold(own));
            let name = field.alias().filter(|_| !is_grouping).unwrap_or(own);
            let is_needed = node
                .table
                .columns
                .get(slot)
                .is_some_and(|column| column.is_required() || node.is_in_named_key(slot));
            if all.iter().all(|known| fold(&known.name) != fold(name)) {
                all.push(TargetField {
                    name: name.to_owned(),
                    column: plan.place_of(place, node.slot_name(slot)),
                    label: field.label.clone(),
                    description: field.description.clone(),
                    required: place == 0 && is_needed && field.default.is_none(),
                    is_text: plan.staged_type(place, slot).kind.is_text(),
                });
            }
        }
    }
    all
}

/// An id that a sequence gives is left to it, unless the target makes something of it.
fn is_asked_for(node: &Node, slot: usize, field: &Field) -> bool {
    let is_drawn = node.table.columns.get(slot).is_some_and(|column| column.sequence.is_some());
    !is_inherited(node, slot)
        && (!is_drawn || node.is_in_named_key(slot) || field.from.is_some() || field.label.is_some())
}

/// With the byte order mark without which Excel does not read UTF-8.
pub fn csv(fields: &[TargetField]) -> Vec<u8> {
    let mut text = String::from('\u{feff}');
    write_row(',', fields.iter().map(|field| escape(&field.name)), &mut text);
    text.into_bytes()
}

/// A required field's name is bold, and a description is a note on it.
pub fn xlsx(fields: &[TargetField]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_freeze_panes(1, 0)?;
    for (place, field) in (0..).zip(fields) {
        let head = if field.required { Format::new().set_bold() } else { Format::new() };
        sheet.write_string_with_format(0, place, &field.name, &head)?;
        sheet.set_column_width(place, field.name.chars().count().clamp(12, 40) as f64 + 2.0)?;
        if field.is_text {
            sheet.set_column_format(place, &Format::new().set_num_format("@"))?;
        }
        if let Some(description) = &field.description {
            sheet.insert_note(0, place, &Note::new(description).add_author_prefix(false))?;
        }
    }
    workbook.save_to_buffer()
}
