//! Matching a field's name with what one node of the plan does with it.

use std::collections::{BTreeSet, HashMap};

use model::Notice;
use model::names::{Likeness, fold, nearest, nearest_first, shown, suggestion};
use model::plan::{Fill, Node, Plan};

use super::added::{ERROR, LINE, ORIGIN, RECORD};

/// A column that takes a field's value, or the part of it at `pointer`.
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
        for (column, (fill, about)) in node.fills.iter().zip(&node.table.columns).enumerate() {
            let barred = |why: &str| Role::Barred(format!("column {} {why}", shown(&about.name)));
            let role = match fill {
                Fill::Field(field) => match field.from.as_deref() {
                    Some(".") if !flat => barred("takes the array's element itself"),
                    Some(from) => {
                        let (name, pointer) = if flat { (from.to_owned(), vec![]) } else { split(from) };
                        matcher.add(&name, Role::From { column, pointer });
                        barred(&format!("is filled from {}", shown(from)))
                    }
                    // In a flat file, `id` is the record's and not each child's.
                    None if flat && place > 0 && about.sequence.is_some() => barred("is set by a sequence"),
                    None => Role::Column(column),
                },
                Fill::Generated => Role::Generated,
                Fill::Ordinal => barred("is set from the record's position"),
                Fill::Constant(_) => barred("is set by the target"),
                Fill::ImportId => barred("is set to the import's id"),
                Fill::Parent(_) => barred("is set from the parent record"),
                Fill::Closed => barred("is not writable in this target"),
            };
            matcher.add(&about.name, role);
        }
        for child in plan.children(place).filter(|_| !flat) {
            matcher.add(&plan.nodes[child].field, Role::Child(child));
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
        let dropped = Meaning::Known { columns: Vec::new(), child: None };
        let mut alike: Vec<_> = self.by_folded_name.get(&fold(name)).into_iter().flatten().collect();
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
            Meaning::Unknown(Some(format!("it could mean {}", by_name.join(" or "))))
        } else if !columns.is_empty() || child.is_some() || generated {
            Meaning::Known { columns, child }
        } else if alike.iter().any(|candidate| matches!(candidate.role, Role::Ignored)) {
            dropped
        } else {
            Meaning::Unknown(barred)
        }
    }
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
fn split(from: &str) -> (String, Vec<String>) {
    let Some(pointer) = from.strip_prefix('/') else { return (from.to_owned(), Vec::new()) };
    let mut steps = pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~"));
    (steps.next().unwrap_or_default(), steps.collect())
}

pub const UNKNOWN_REMEDY: &str =
    "Rename it, name its column with map.COLUMN, or drop it with unknown_columns=ignore.";

/// Offers `map.COLUMN` for the root's columns that are not `filled`, with these fields as the values.
pub fn offer_maps(notice: Notice, root: &Node, filled: &[usize], fields: &[&str]) -> Notice {
    // Each column is compared with each field.
    const MOST_FIELDS: usize = 50;
    let fields = &fields[..fields.len().min(MOST_FIELDS)];
    let open = root.columns_where(|fill| matches!(fill, Fill::Field(_))).into_iter();
    let open = open.filter(|column| !filled.contains(column));
    let open: Vec<_> = open.map(|column| root.table.columns[column].name.as_str()).collect();
    // A notice has room for only so many, so those that a field resembles come first.
    let likely = fields.iter().filter_map(|field| nearest(field, open.iter().copied()));
    likely.chain(open.iter().copied()).fold(notice, |notice, column| {
        notice.offer(&format!("map.{column}"), nearest_first(column, fields.iter().copied()))
    })
}

/// Says why a field has no column.
pub fn unknown<'a>(name: &str, why: Option<&str>, names: impl IntoIterator<Item = &'a String>) -> String {
    match why {
        Some(why) => format!("Field {} cannot be used: {why}.", shown(name)),
        None => {
            let nearest = suggestion(name, names.into_iter().map(String::as_str));
            format!("Field {} matches no column.{nearest}", shown(name))
        }
    }
}
