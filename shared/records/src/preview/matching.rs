//! Which field fills which column, told even where the import would stop at the first that does not fit.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use model::layout::Layout;
use model::names::{Likeness, fold};
use model::options::Options;
use model::plan::{Field, Plan, Purpose};
use model::preview::{FieldUse, PreviewColumn, PreviewField};

use crate::fields::slots::{filtered_slots, is_inherited};
use crate::fields::{Matcher, Meaning};

/// A field's place, and a slot of a node that it could fill.
struct Claim {
    field: usize,
    node: usize,
    slot: usize,
    likeness: Likeness,
}

/// Says what each field is used for, and gives the columns. `asked` are the request's own options.
pub fn match_fields(
    fields: &mut [PreviewField],
    plan: &Plan,
    layout: &Layout,
    (options, asked): (&Options, &Options),
) -> Vec<PreviewColumn> {
    let is_flat = plan.sheet(layout).is_some();
    let mut claims = claims(fields, plan, is_flat);
    claims.sort_by_key(|claim| (claim.node, claim.slot, Reverse(claim.likeness)));
    let mut filled = Vec::new();
    for rivals in claims.chunk_by(|one, other| (one.node, one.slot) == (other.node, other.slot)) {
        for &Claim { field, node, slot, .. } in
            rivals.iter().filter(|claim| claim.likeness == rivals[0].likeness)
        {
            let (own, field) = (&plan.nodes[node], &mut fields[field]);
            let name = own.slot_name(slot);
            let from = own.field(slot).and_then(|field| field.from.as_deref());
            let is_free = node == 0
                && field.r#use != FieldUse::Fixed
                && (from.is_none_or(|from| from == name) || asked.map.contains_key(name));
            let column = plan.place_of(node, name).replace("[]", "");
            field.columns.extend((!field.columns.contains(&column)).then_some(column));
            field.r#use =
                if is_free && field.columns.len() == 1 { FieldUse::Mapped } else { FieldUse::Fixed };
            filled.extend((node == 0).then_some(slot));
        }
    }
    for field in fields.iter_mut().filter(|field| field.r#use == FieldUse::Unknown) {
        let mut grouping = plan.nodes.iter().flat_map(|node| &node.group_by);
        if grouping.any(|name| fold(name) == fold(&field.name)) {
            field.r#use = FieldUse::Fixed;
        } else if options.ignores_unknown() || field.name.is_empty() && options.field_names.is_some() {
            field.r#use = FieldUse::Dropped;
        }
    }
    columns(plan, &filled, is_flat)
}

/// Also marks the fields that are dropped, that hold children, or that cannot be used.
fn claims(fields: &mut [PreviewField], plan: &Plan, is_flat: bool) -> Vec<Claim> {
    let mut claims = Vec::new();
    for node in 0..if is_flat { plan.nodes.len() } else { 1 } {
        let matcher = if is_flat { Matcher::flat(plan, node) } else { Matcher::nested(plan, node) };
        for (place, field) in fields.iter_mut().enumerate().filter(|(_, field)| !field.name.is_empty()) {
            match matcher.meaning(&field.name) {
                Meaning::Known { columns, child } => {
                    if let Some(child) = child.filter(|_| !is_flat) {
                        field.columns.push(plan.nodes[child].field.clone());
                        field.r#use = FieldUse::Fixed;
                    } else if columns.is_empty() && child.is_none() {
                        field.r#use = FieldUse::Dropped;
                    }
                    let own = columns.into_iter().filter(|to| !is_inherited(&plan.nodes[node], to.column));
                    claims.extend(own.map(|to| Claim {
                        field: place,
                        node,
                        slot: to.column,
                        likeness: to.likeness,
                    }));
                }
                Meaning::Unknown(why) => field.reason = field.reason.take().or(why),
            }
        }
    }
    claims
}

fn columns(plan: &Plan, filled: &[usize], is_flat: bool) -> Vec<PreviewColumn> {
    let (root, filtered, mut columns) = (plan.root(), filtered_slots(plan, 0), Vec::<PreviewColumn>::new());
    let can_be_mapped = |(slot, _): &(usize, &Field)| {
        root.input(*slot).is_none_or(|input| input.purpose == Purpose::Expression)
    };
    for (slot, field) in root.field_slots().filter(can_be_mapped) {
        let name = root.slot_name(slot);
        let is_needed = match root.table.columns.get(slot) {
            Some(column) => {
                column.is_required()
                    || root.is_in_named_key(slot)
                    || root.newer == Some(slot)
                    || is_flat && field.from.is_some()
            }
            None => filtered.contains(&slot) || is_flat && field.from.as_deref() != Some(name),
        };
        // One of `[fields]` that has a column's name follows that column.
        if columns.iter().all(|known| known.name != name) {
            columns.push(PreviewColumn {
                name: name.to_owned(),
                r#type: plan.staged_type(0, slot).sql.clone(),
                required: is_needed && field.default.is_none(),
                filled: filled.contains(&slot),
            });
        }
    }
    columns
}

/// The field that fills each column, by the place that a reject names.
pub fn fields_by_column(plan: &Plan, layout: &Layout) -> BTreeMap<String, String> {
    let sheet = plan.sheet(layout);
    let mut fields = BTreeMap::new();
    for (place, node) in plan.nodes.iter().enumerate() {
        for (slot, field) in node.field_slots() {
            let name = node.slot_name(slot);
            let bound = |sheet: &'_ model::layout::Sheet| {
                let binding =
                    sheet.nodes.get(place)?.bindings.iter().find(|binding| binding.column == slot)?;
                Some(sheet.header[binding.field].clone())
            };
            let field = sheet.map_or_else(|| Some(field.from.as_deref().unwrap_or(name).to_owned()), bound);
            fields.extend(field.map(|field| (plan.place_of(place, name), field)));
        }
    }
    fields
}
