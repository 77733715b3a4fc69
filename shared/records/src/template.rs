//! An empty file with the fields that a target takes.

use model::names::fold;
use model::options::{self, Options};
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

/// A template's format.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Sheet {
    Xlsx,
    Csv,
}

/// A header, laid out as the options that will read it expect.
#[derive(Default)]
pub struct Template {
    pub fields: Vec<TargetField>,
    pub options: Options,
}

impl Template {
    /// Why it would not be imported as it is once it is filled in, if it would not.
    pub fn obstacle(&self, sheet: Sheet) -> Option<&'static str> {
        let (options, mut names) = (&self.options, self.fields.iter().map(|field| &field.name));
        let format = if sheet == Sheet::Csv { options::Format::Csv } else { options::Format::Xlsx };
        Some(match () {
            () if self.fields.is_empty() => "It takes no field.",
            () if names.clone().any(|name| name.starts_with('/')) => "It reads JSON pointers. Send it JSON.",
            () if options.format.is_some_and(|given| given != format) => {
                "Its option format names another. Send it that."
            }
            () if options.field_names.is_some() || options.footer_rows.is_some_and(|rows| rows > 0) => {
                "Its option field_names or footer_rows is for another program's files. Send it those."
            }
            () if sheet == Sheet::Csv && names.any(|name| escape(name) != *name) => {
                "A spreadsheet would take a field's name for a formula or a number. Ask for format=xlsx."
            }
            () => return None,
        })
    }

    pub fn write(&self, sheet: Sheet) -> Result<Vec<u8>, XlsxError> {
        let rows_above = self.options.header_row.map_or(0, |row| row - 1);
        if sheet == Sheet::Csv { Ok(self.csv(rows_above)) } else { self.xlsx(rows_above) }
    }

    /// With the byte order mark without which Excel does not read UTF-8.
    fn csv(&self, rows_above: u32) -> Vec<u8> {
        let mut text = format!("\u{feff}{}", "\r\n".repeat(rows_above as usize));
        let names = self.fields.iter().map(|field| field.name.clone());
        write_row(self.options.delimiter.unwrap_or(','), names, &mut text);
        text.into_bytes()
    }

    /// A required field's name is bold, and a description is a note on it.
    fn xlsx(&self, row: u32) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().set_freeze_panes(row + 1, 0)?;
        if let Some(name) = &self.options.sheet {
            sheet.set_name(name)?;
        }
        for (place, field) in (0..).zip(&self.fields) {
            let head = if field.required { Format::new().set_bold() } else { Format::new() };
            sheet.write_string_with_format(row, place, &field.name, &head)?;
            sheet.set_column_width(place, field.name.chars().count().clamp(12, 40) as f64 + 2.0)?;
            if field.is_text {
                sheet.set_column_format(place, &Format::new().set_num_format("@"))?;
            }
            if let Some(description) = &field.description {
                sheet.insert_note(row, place, &Note::new(description).add_author_prefix(false))?;
            }
        }
        workbook.save_to_buffer()
    }
}
