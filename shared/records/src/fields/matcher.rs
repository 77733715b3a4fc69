//! Matching a field's name with what one node of the plan does with it.

use std::collections::{BTreeSet, HashMap};

use model::names::{Likeness, fold, shown};
use model::plan::{Field, Fill, Plan, Purpose};

use super::added::{ERROR, LINE, ORIGIN, RECORD};
use super::slots::{ELEMENT, NEEDS_SPLIT, element_slots};

const DOUBT: &str = "it could mean";

/// The slot of a column or an input that takes a field's value, or the part of it at `pointer`.
#[derive(Clone)]
pub struct Destination {
    pub column: usize,
    pub pointer: Vec<String>,
    pub likeness: Likeness,
}

pub enum Meaning {
    /// With neither columns nor a child, the field is dropped.
    Known { columns: Vec<Destination>, child: Option<usize> },
    /// With the reason, if its name is a column's.
    Unknown(Option<String>),
}

enum Role {
    From { column: usize, pointer: Vec<String> },
    Child(usize),
    Ignored,
    Column(usize),
    Generated,
    Barred(String),
}

struct Candidate {
    name: String,
    role: Role,
}

#[derive(Default)]
pub struct Matcher {
    by_folded_name: HashMap<String, Vec<Candidate>>,
    /// Likewise the `[fields]`, which take a field without claiming it.
    inputs: HashMap<String, Vec<Candidate>>,
    /// The names that a file may use, in the table's order.
    pub names: Vec<String>,
}

impl Matcher {
    /// For records whose fields may hold objects, and arrays of children.
    pub fn nested(plan: &Plan, place: usize) -> Self {
        Self::new(plan, place, false)
    }

    /// For rows, in which every node finds its fields side by side.
    pub fn flat(plan: &Plan, place: usize) -> Self {
        Self::new(plan, place, true)
    }

    fn new(plan: &Plan, place: usize, flat: bool) -> Self {
        let node = &plan.nodes[place];
        let mut matcher = Self::default();
        // A piece of the parent's field is all that such a child has.
        if flat && node.split.is_some() {
            for column in element_slots(node) {
                matcher.add(&node.field, Role::From { column, pointer: Vec::new() });
            }
            return matcher;
        }
        for (column, (fill, about)) in node.fills.iter().zip(&node.table.columns).enumerate() {
            let barred = |why: &str| Role::Barred(format!("column {} {why}", shown(&about.name)));
            let role = match fill {
                Fill::Field(field) => match field.from.as_deref() {
                    Some(ELEMENT) if !flat => barred("takes the array's element itself"),
                    Some(from) => {
                        let (name, pointer) = split(from, flat);
                        matcher.add(&name, Role::From { column, pointer });
                        barred(&format!("is filled from {}", shown(from)))
                    }
                    // In a flat file, `id` is the record's and not each child's.
                    None if flat && place > 0 && about.sequence.is_some() => barred("is set by a sequence"),
                    None => Role::Column(column),
                },
                Fill::Generated => Role::Generated,
                Fill::Ordinal => barred("is set from the record's position"),
                Fill::Occurrence => barred("counts the records that have the rest of the key"),
                Fill::Computed(_) => barred("is set by its sql"),
                Fill::Now(_) => barred("is set to the time of the write"),
                Fill::SoftDelete => barred("marks deleted rows"),
                Fill::Constant(_) => barred("is set by the target"),
                Fill::ImportId => barred("is set to the import's id"),
                Fill::Parent(_) => barred("is set from the parent record"),
                Fill::Closed => barred("is not writable in this target"),
            };
            if let Some(field) = node.field(column)
                && let Some(alias) = alias(field, &about.name)
            {
                let role = if field.from.is_some() {
                    Role::From { column, pointer: Vec::new() }
                } else {
                    Role::Column(column)
                };
                matcher.add(alias, role);
            }
            matcher.add(&about.name, role);
        }
        for (column, input) in node.input_slots().zip(&node.inputs) {
            let from = input.field.from.as_deref().unwrap_or(&input.name);
            let (name, pointer) = split(from, flat);
            let role = Role::From { column, pointer };
            match input.purpose {
                _ if from == ELEMENT && !flat => {}
                Purpose::NamePart(_) => matcher.add(&name, role),
                Purpose::Expression => {
                    matcher.names.push(name.clone());
                    matcher.inputs.entry(fold(&name)).or_default().push(Candidate { name, role });
                    if let Some(name) = alias(&input.field, &input.name).map(str::to_owned) {
                        let role = Role::From { column, pointer: Vec::new() };
                        matcher.inputs.entry(fold(&name)).or_default().push(Candidate { name, role });
                    }
                }
            }
        }
        for child in plan.children(place) {
            let own = &plan.nodes[child];
            if !flat || own.split.is_some() {
                matcher.add(&own.field, Role::Child(child));
            } else if !element_slots(own).is_empty() {
                matcher.add(&own.field, Role::Barred(NEEDS_SPLIT.to_owned()));
            }
        }
        node.ignore.iter().for_each(|name| matcher.add(name, Role::Ignored));
        matcher
    }

    fn add(&mut self, name: &str, role: Role) {
        if matches!(role, Role::From { .. } | Role::Child(_) | Role::Column(_)) {
            self.names.push(name.to_owned());
        }
        self.by_folded_name.entry(fold(name)).or_default().push(Candidate { name: name.to_owned(), role });
    }

    pub fn meaning(&self, name: &str) -> Meaning {
        let own = self.meaning_among(&self.by_folded_name, name);
        if self.inputs.is_empty() {
            return own;
        }
        let Meaning::Known { columns: inputs, .. } = self.meaning_among(&self.inputs, name) else {
            return own;
        };
        match own {
            Meaning::Known { columns, child } => {
                Meaning::Known { columns: [columns, inputs].concat(), child }
            }
            // A doubt between two columns is not for an input to settle.
            Meaning::Unknown(Some(ref why)) if why.starts_with(DOUBT) => own,
            Meaning::Unknown(_) if inputs.is_empty() => own,
            Meaning::Unknown(_) => Meaning::Known { columns: inputs, child: None },
        }
    }

    fn meaning_among(&self, candidates: &HashMap<String, Vec<Candidate>>, name: &str) -> Meaning {
        let dropped = Meaning::Known { columns: Vec::new(), child: None };
        let mut alike: Vec<_> = candidates.get(&fold(name)).into_iter().flatten().collect();
        // `MASSE` means `masse`, even beside `maße`.
        let has_its_letters = |candidate: &&Candidate| Likeness::of(&candidate.name, name) > Likeness::Folded;
        if alike.iter().any(has_its_letters) {
            alike.retain(has_its_letters);
        }
        let is_exact = |candidate: &Candidate| candidate.name.trim() == name.trim();
        // A file of rejects can be imported again as it is.
        if [LINE, ERROR].contains(&name.trim()) && !alike.iter().copied().any(is_exact) {
            return dropped;
        }
        // A table that is made to hold rejects need not hold their origins.
        if name == ORIGIN && alike.is_empty() && matches!(self.meaning(RECORD), Meaning::Known { .. }) {
            return dropped;
        }
        let best = |test: fn(&Role) -> bool| {
            let mut found: Vec<_> = alike.iter().filter(|candidate| test(&candidate.role)).collect();
            if found.iter().any(|candidate| is_exact(candidate)) {
                found.retain(|candidate| is_exact(candidate));
            }
            found
        };

        // A field that the target names no longer matches a column by name.
        let claims = best(|role| matches!(role, Role::From { .. } | Role::Child(_)));
        let found = if claims.is_empty() { best(|_| true) } else { claims };
        let (mut columns, mut child, mut by_name) = (Vec::new(), None, Vec::new());
        let (mut barred, mut generated) = (None, false);
        for candidate in found {
            let likeness = Likeness::of(&candidate.name, name);
            match &candidate.role {
                Role::From { column, pointer } => {
                    columns.push(Destination { column: *column, pointer: pointer.clone(), likeness });
                }
                Role::Column(column) => {
                    columns.push(Destination { column: *column, pointer: Vec::new(), likeness });
                    by_name.push(shown(&candidate.name));
                }
                Role::Child(place) => child = Some(*place),
                Role::Ignored => return dropped,
                Role::Generated => generated = true,
                Role::Barred(why) => barred = Some(why.clone()),
            }
        }
        if by_name.len() > 1 {
            Meaning::Unknown(Some(format!("{DOUBT} {}", by_name.join(" or "))))
        } else if !columns.is_empty() || child.is_some() || generated {
            Meaning::Known { columns, child }
        } else if alike.iter().any(|candidate| matches!(candidate.role, Role::Ignored)) {
            dropped
        } else {
            Meaning::Unknown(barred)
        }
    }
}

/// None if the field's own name matches it already.
fn alias<'a>(field: &'a Field, slot_name: &str) -> Option<&'a str> {
    field.alias().filter(|alias| fold(alias) != fold(field.from.as_deref().unwrap_or(slot_name)))
}

/// Whether a name in a header means anything to the plan.
pub fn known_names(plan: &Plan) -> impl Fn(&str) -> bool {
    let matchers: Vec<_> = (0..plan.nodes.len()).map(|node| Matcher::flat(plan, node)).collect();
    let grouping: BTreeSet<_> = plan.nodes.iter().flat_map(|node| &node.group_by).map(|n| fold(n)).collect();
    move |name| {
        matchers.iter().any(|matcher| !matches!(matcher.meaning(name), Meaning::Unknown(None)))
            || !grouping.is_empty() && grouping.contains(&fold(name))
    }
}

/// A `from` as a field's name, and the rest of it if it is a JSON pointer.
fn split(from: &str, flat: bool) -> (String, Vec<String>) {
    let Some(pointer) = from.strip_prefix('/').filter(|_| !flat) else {
        return (from.to_owned(), Vec::new());
    };
    let mut steps = pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~"));
    (steps.next().unwrap_or_default(), steps.collect())
}
