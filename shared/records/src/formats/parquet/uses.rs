//! Matching a schema with a plan: what each leaf is for, and which fields have no column.

use model::catalog::Kind;
use model::layout::LeafUse;
use model::names::shown;
use model::options::Options;
use model::plan::Plan;
use model::{Code, Notice};

use super::leaf::Leaf;
use super::schema::{Field, Schema, Shape};
use crate::fields::slots::{element_slots, single_kind};
use crate::fields::{self, Matcher, Meaning, UNKNOWN_REMEDY, offer_maps};

/// One for each leaf.
pub fn find(schema: &Schema, plan: &Plan, options: &Options) -> Result<Vec<LeafUse>, Notice> {
    refuse_unknown(schema, plan, options)?;
    let mut finder = Finder { schema, plan, uses: vec![LeafUse::None; schema.leaves.len()] };
    finder.row(0, &schema.fields)?;
    Ok(finder.uses)
}

/// Every record has every field, so one with no column is the file's fault, as in a header.
fn refuse_unknown(schema: &Schema, plan: &Plan, options: &Options) -> Result<(), Notice> {
    let matcher = Matcher::nested(plan, 0);
    let (mut filled, mut has_child, mut unknown, mut causes) = (Vec::new(), false, Vec::new(), Vec::new());
    for Field { name, .. } in &schema.fields {
        match matcher.meaning(name) {
            Meaning::Known { columns, child } => {
                filled.extend(columns.iter().map(|to| to.column));
                has_child |= child.is_some();
            }
            Meaning::Unknown(why) => {
                causes.extend(
                    (unknown.len() < 5).then(|| fields::unknown(name, why.as_deref(), &matcher.names)),
                );
                unknown.push(name.as_str());
            }
        }
    }
    let causes = causes.join(" ");
    let notice = if filled.is_empty() && !has_child {
        let table = &plan.root().table.name;
        let message = format!(
            "No field matches a column of {table}. {causes} Name each column's field with map.COLUMN."
        );
        Notice::new(Code::NoMatchingColumns, message)
    } else if !unknown.is_empty() && !options.ignores_unknown() {
        Notice::new(Code::UnknownColumn, format!("{causes} {UNKNOWN_REMEDY}"))
            .offer("unknown_columns", ["ignore"])
    } else {
        return Ok(());
    };
    Err(offer_maps(notice, plan.root(), &filled, &unknown))
}

struct Finder<'a> {
    schema: &'a Schema,
    plan: &'a Plan,
    uses: Vec<LeafUse>,
}

impl Finder<'_> {
    fn row(&mut self, node: usize, fields: &[Field]) -> Result<(), Notice> {
        let (plan, matcher) = (self.plan, Matcher::nested(self.plan, node));
        for field in fields {
            let Meaning::Known { columns, child } = matcher.meaning(&field.name) else { continue };
            for to in columns {
                if let Some(inner) = follow(field, &to.pointer) {
                    self.mark(inner, &plan.staged_type(node, to.column).kind, &field.name)?;
                }
            }
            let Some(child) = child else { continue };
            let element = if let Shape::List { element, .. } = &field.shape { element } else { field };
            match (element_slots(&plan.nodes[child]).first(), &element.shape) {
                (Some(&slot), _) => self.mark(element, single_kind(plan, child, slot), &field.name)?,
                (None, Shape::Struct(fields)) => self.row(child, fields)?,
                (None, _) => self.mark(element, &Kind::Other, &field.name)?,
            }
        }
        Ok(())
    }

    fn mark(&mut self, field: &Field, kind: &Kind, name: &str) -> Result<(), Notice> {
        let first = field.leaves.start;
        match (&field.shape, kind) {
            (Shape::List { element, .. }, Kind::Array(part)) => {
                let is_innermost = !matches!(element.shape, Shape::List { .. });
                return self.mark(element, if is_innermost { part } else { kind }, name);
            }
            (Shape::Leaf, Kind::Bytes) => self.uses[first] = LeafUse::Bytea,
            (Shape::Leaf, Kind::Json) => self.uses[first] = LeafUse::Json,
            (Shape::Leaf, Kind::Interval(_)) if self.schema.leaves[first] == Leaf::Signed => {
                let message = format!(
                    "Field {} holds whole numbers with no unit, which is how Parquet stores a duration, so it cannot \
                     fill an interval. Write it as text, or multiply it by its unit in the target's sql.",
                    shown(name)
                );
                return Err(Notice::new(Code::UnsupportedFile, message));
            }
            _ => self.uses[field.leaves.clone()].fill(LeafUse::Value),
        }
        Ok(())
    }
}

/// The part of a field that a JSON pointer leads to.
fn follow<'a>(field: &'a Field, pointer: &[String]) -> Option<&'a Field> {
    pointer.iter().try_fold(field, |field, step| match &field.shape {
        Shape::Leaf => None,
        Shape::Struct(fields) => {
            let loosely = |own: &&Field| model::names::fold(&own.name) == model::names::fold(step);
            fields.iter().find(|own| own.name == *step).or_else(|| fields.iter().find(loosely))
        }
        Shape::List { element, .. } => Some(&**element),
        Shape::Map { entry, .. } => Some(&entry[1]),
    })
}
