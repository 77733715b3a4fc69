//! Binding the header's fields to the plan's columns.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use model::key::Supplied;
use model::layout::{Binding, Draw, Sheet};
use model::names::{Likeness, fold, nearest_first, shown, suggestion};
use model::options::{Options, suggested};
use model::plan::{Node, Plan, Purpose};
use model::{Code, Notice};

use super::evidence::find_evidence;
use super::{group, syntax};
use crate::cut::Piece;
use crate::fields::slots::{ELEMENT, NEEDS_SPLIT, filtered_slots, is_for_expressions, is_inherited};
use crate::fields::{self, Matcher, Meaning, UNKNOWN_REMEDY, offer_maps};

/// How many records must end with a spare delimiter for it to be the file's habit.
const HABIT_ROWS: usize = 20;
const UNKNOWN_SHOWN: usize = 5;

/// Completes the layout, given the name to match for each field, and the file's first rows.
pub fn bind(
    sheet: &mut Sheet,
    names: &[String],
    rows: &[Piece<'_>],
    plan: &Plan,
    options: &Options,
) -> Result<(), Notice> {
    let unknown = (0..names.len()).filter(|&f| !names[f].is_empty()).map(|f| (f, None)).collect();
    let mut binder = Binder { header: names, unknown, names: Vec::new() };
    let mut nodes =
        (0..plan.nodes.len()).map(|node| binder.draw(plan, node)).collect::<Result<Vec<_>, _>>()?;
    if nodes.iter().all(|draw| draw.bindings.is_empty()) {
        return Err(binder.nothing_matches(plan, sheet));
    }
    for (place, draw) in nodes.iter().enumerate() {
        // Without group_by, a flat file may hold the parents alone.
        let is_grouped = !plan.root().group_by.is_empty() && plan.nodes[place].split.is_none();
        let has_own = draw.bindings.iter().any(|binding| !is_inherited(&plan.nodes[place], binding.column));
        if place == 0 || has_own || is_grouped {
            binder.require_sources(plan, place, draw)?;
        }
    }
    if !options.ignores_unknown() {
        binder.refuse_unknown(plan.root(), &nodes[0])?;
        let given = if sheet.has_given_names { options.field_names.as_ref().map_or(0, Vec::len) } else { 0 };
        sheet.must_be_empty = (given..sheet.header.len()).filter(|&f| sheet.header[f].is_empty()).collect();
        refuse_nameless_values(sheet, rows)?;
    }
    find_evidence(plan, &mut nodes);
    sheet.group_rules = group::rules(plan, &nodes, options);
    sheet.nodes = nodes;
    Ok(())
}

pub fn supplied(sheet: &Sheet) -> Supplied {
    sheet.nodes.iter().map(|draw| draw.bindings.iter().map(|binding| binding.column).collect()).collect()
}

/// All but the last of them become columns with no name.
pub fn detect_spare_delimiters(sheet: &mut Sheet, rows: &[Piece<'_>]) {
    let spare = |row: &Piece<'_>| {
        let mut extra = syntax::fields(row.text, sheet.delimiter).skip(sheet.header.len());
        extra.try_fold(0, |count, field| syntax::is_empty(field).then_some(count + 1))
    };
    let counts: Vec<Option<usize>> = rows.iter().take(HABIT_ROWS).map(spare).collect();
    if let Some(&Some(count @ 1..)) = counts.first()
        && counts.iter().all(|&other| other == Some(count))
    {
        sheet.header.resize(sheet.header.len() + count - 1, String::new());
        sheet.spare_delimiter = true;
    }
}

struct Binder<'a> {
    header: &'a [String],
    /// The named fields that no node has used or ignored so far, each with the reason if there is one.
    unknown: BTreeMap<usize, Option<String>>,
    /// The names that the plan would take.
    names: Vec<String>,
}

impl Binder<'_> {
    fn draw(&mut self, plan: &Plan, place: usize) -> Result<Draw, Notice> {
        let (node, matcher) = (&plan.nodes[place], Matcher::flat(plan, place));
        let mut claims = Vec::new();
        for (field, name) in self.header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            match matcher.meaning(name) {
                Meaning::Known { columns, .. } if columns.is_empty() => _ = self.unknown.remove(&field),
                Meaning::Known { columns, .. } => claims.extend(columns.into_iter().map(|to| (field, to))),
                Meaning::Unknown(Some(why)) => self.explain(field, why),
                Meaning::Unknown(None) => {}
            }
        }
        claims.sort_by_key(|(_, to)| (to.column, Reverse(to.likeness)));
        let mut draw = Draw::default();
        for rivals in claims.chunk_by(|a, b| a.1.column == b.1.column) {
            let (field, to) = &rivals[0];
            let (winner, column) = (shown(&self.header[*field]), shown(node.slot_name(to.column)));
            for (rival, its) in &rivals[1..] {
                if its.likeness == to.likeness {
                    let rival = shown(&self.header[*rival]);
                    let message = format!(
                        "Fields {winner} and {rival} both fill column {column}. Rename or remove one."
                    );
                    return Err(Notice::new(Code::DuplicateColumn, message));
                }
                self.explain(*rival, format!("field {winner} already fills column {column}"));
            }
            self.unknown.remove(field);
            draw.bindings.push(Binding { field: *field, column: to.column });
        }
        draw.bindings.sort_by_key(|binding| binding.field);
        let group_by = node.group_by.iter().map(|name| self.group_field(name));
        draw.group_by = group_by.collect::<Result<BTreeSet<_>, _>>()?.into_iter().collect();
        self.names.extend(matcher.names);
        Ok(draw)
    }

    fn explain(&mut self, field: usize, why: String) {
        self.unknown.entry(field).and_modify(|reason| _ = reason.get_or_insert(why));
    }

    fn group_field(&mut self, name: &str) -> Result<usize, Notice> {
        let alike = (0..self.header.len()).filter(|&field| fold(&self.header[field]) == fold(name));
        let field = alike.min_by_key(|&field| Reverse(Likeness::of(&self.header[field], name)));
        let field = field.ok_or_else(|| self.missing(name, "group_by names", "group_by"))?;
        self.unknown.remove(&field);
        Ok(field)
    }

    fn require_sources(&self, plan: &Plan, place: usize, draw: &Draw) -> Result<(), Notice> {
        let (node, filtered) = (&plan.nodes[place], filtered_slots(plan, place));
        let is_bound = |slot: usize| draw.bindings.iter().any(|binding| binding.column == slot);
        for (slot, field) in
            node.field_slots().filter(|&(slot, _)| !is_bound(slot) && !is_inherited(node, slot))
        {
            let Some(from) = &field.from else { continue };
            if from == ELEMENT && node.parent.is_some() {
                let message = format!("Rows cannot fill children {}: {NEEDS_SPLIT}.", shown(&node.field));
                return Err(Notice::new(Code::MissingField, message));
            }
            let name = node.slot_name(slot);
            let purpose = match node.input(slot).map(|input| input.purpose) {
                // The filter would otherwise skip every record, in silence.
                _ if filtered.contains(&slot) => "the target's filter uses".to_owned(),
                Some(Purpose::Expression) if from == name => continue,
                Some(Purpose::Expression) => format!("[fields] reads as {}", shown(name)),
                Some(Purpose::NamePart(column)) => format!("fills column {}", shown(node.slot_name(column))),
                None if field.default.is_some() => continue,
                None => format!("fills column {}", shown(name)),
            };
            // `map` reaches only the root's columns.
            if node.parent.is_some() || node.input(slot).is_some() {
                let setting =
                    if is_for_expressions(node, slot) { "its from in [fields]" } else { "the target's from" };
                return Err(self.missing(from, &purpose, setting));
            }
            let option = format!("map.{name}");
            let notice = self.missing(from, &purpose, &format!("{option} or the target's from"));
            let fields = self.header.iter().map(String::as_str).filter(|field| !field.is_empty());
            return Err(notice.offer(&option, nearest_first(from, fields)));
        }
        Ok(())
    }

    fn missing(&self, name: &str, purpose: &str, setting: &str) -> Notice {
        let nearest = suggestion(name, self.header.iter().map(String::as_str));
        let message = format!(
            "The header has no field {}, which {purpose}.{nearest} Add the field, or correct {setting}.",
            shown(name)
        );
        Notice::new(Code::MissingField, message)
    }

    fn causes(&self) -> String {
        let cause = |(&field, why): (&usize, &Option<String>)| {
            fields::unknown(&self.header[field], why.as_deref(), &self.names) + " "
        };
        let causes: String = self.unknown.iter().take(UNKNOWN_SHOWN).map(cause).collect();
        match self.unknown.len().saturating_sub(UNKNOWN_SHOWN) {
            0 => causes,
            more => format!("{causes}{more} more cannot be used either. "),
        }
    }

    fn unknown_fields(&self) -> Vec<&str> {
        self.unknown.keys().map(|&field| self.header[field].as_str()).collect()
    }

    fn refuse_unknown(&self, root: &Node, draw: &Draw) -> Result<(), Notice> {
        if self.unknown.is_empty() {
            return Ok(());
        }
        let notice = Notice::new(Code::UnknownColumn, self.causes() + UNKNOWN_REMEDY);
        let filled: Vec<_> = draw.bindings.iter().map(|binding| binding.column).collect();
        Err(offer_maps(notice.offer("unknown_columns", ["ignore"]), root, &filled, &self.unknown_fields()))
    }

    fn nothing_matches(&self, plan: &Plan, sheet: &Sheet) -> Notice {
        let (root, causes) = (plan.root(), self.causes());
        let notice = if sheet.has_given_names {
            let message =
                format!("Nothing in field_names names a column of {}. {causes}Correct it.", root.table.name);
            Notice::new(Code::NoMatchingColumns, message)
        } else {
            let message = format!(
                "Nothing on line {} names a column of {}, so there is nothing to \
                 import. {causes}Start the file with a header of column names, name each column's field with \
                 map.COLUMN, or give header_row or delimiter. If it has no header, give field_names.",
                sheet.header_line, root.table.name,
            );
            let notice = Notice::new(Code::NoMatchingColumns, message).ask_for("header_row");
            notice.offer("delimiter", suggested("delimiter"))
        };
        let in_table_order = (self.names.len() == self.header.len()).then(|| self.names.join(","));
        offer_maps(notice.offer("field_names", in_table_order), root, &[], &self.unknown_fields())
    }
}

fn refuse_nameless_values(sheet: &Sheet, rows: &[Piece<'_>]) -> Result<(), Notice> {
    for row in rows {
        let fields: Vec<_> = syntax::fields(row.text, sheet.delimiter).collect();
        // In a row of the wrong width the values may have shifted, which is that record's fault.
        if fields.len() == sheet.header.len()
            && let Some(field) = sheet.must_be_empty.iter().find(|&&field| !syntax::is_empty(fields[field]))
        {
            let message = format!(
                "Field {} has no name in the header, but has a value on line {}. \
                 Name it, or drop it with unknown_columns=ignore.",
                field + 1,
                row.line
            );
            return Err(Notice::new(Code::UnknownColumn, message).offer("unknown_columns", ["ignore"]));
        }
    }
    Ok(())
}
