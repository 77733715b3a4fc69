//! Walks a JSON record and the plan's tree together, in one pass.
//!
//! A fault in the content rejects the record but the walk goes on, as its key may come later.

use std::fmt;

use model::names::{Likeness, shown};
use model::options::Options;
use model::reject::Code;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::names::{Name, Names};
use super::{pointer, syntax};
use crate::fields::added::ORIGIN;
use crate::fields::{At, Destination, Meaning, Stage};
use crate::value::Given;

const STRING: &str = "a string";

pub struct Walker<'a, 'p> {
    pub stage: &'a mut Stage<'p>,
    names: Vec<Names>,
    /// For each node's columns, how like its name the last field to fill it was.
    filled_by: Vec<Vec<Likeness>>,
    ignoring: bool,
}

impl<'a, 'p> Walker<'a, 'p> {
    pub fn new(options: &Options, stage: &'a mut Stage<'p>) -> Self {
        let plan = stage.plan;
        Self {
            stage,
            names: (0..plan.nodes.len()).map(|node| Names::new(plan, node)).collect(),
            filled_by: plan.nodes.iter().map(|node| vec![Likeness::Folded; node.input_slots().end]).collect(),
            ignoring: options.ignores_unknown(),
        }
    }

    /// Fills and ends a record that has been begun.
    pub fn record(&mut self, at: At, text: &str) {
        let mut json = serde_json::Deserializer::from_str(text);
        if let Err(error) = self.row(at, &mut json).and_then(|()| json.end()) {
            let (cause, byte) = (syntax::cause_in(text, &error), error.column());
            let message = format!("The record is not valid JSON: {cause}, at byte {byte} of the line.");
            self.stage.reject_unreadable(at, Code::InvalidJson, message);
        }
        self.stage.end_record(at);
    }

    fn row<'de, D: Deserializer<'de>>(&mut self, at: At, json: D) -> Result<(), D::Error> {
        if !self.stage.takes_elements(at.node) {
            return json.deserialize_any(Shape { walker: self, at, children: None });
        }
        self.stage.put_element(at, Given::Json(<&RawValue>::deserialize(json)?.get()));
        Ok(())
    }

    fn field<'de, A: MapAccess<'de>>(&mut self, at: At, name: &Name, map: &mut A) -> Result<(), A::Error> {
        let plan = self.stage.plan;
        let is_split = |child: usize| plan.nodes[child].split.is_some();
        match &name.meaning {
            Meaning::Known { columns, child: Some(child) } if columns.is_empty() && !is_split(*child) => {
                map.next_value_seed(Shape { walker: self, at, children: Some(*child) })
            }
            Meaning::Known { columns, child } => {
                let value: &RawValue = map.next_value()?;
                columns.iter().for_each(|to| self.fill(at, name, to, value.get()));
                match *child {
                    None if columns.is_empty() => self.note_dropped(at, name),
                    None => {}
                    Some(child) if is_split(child) => {
                        self.stage.put_pieces(child, at, Given::Json(value.get()))
                    }
                    children => value
                        .deserialize_any(Shape { walker: self, at, children })
                        .map_err(A::Error::custom)?,
                }
                Ok(())
            }
            Meaning::Unknown(why) => {
                if at.node == 0 && *name.text == *ORIGIN {
                    self.stage.distrust();
                    self.stage.reject(at, None, Code::WrongShape, || {
                        "The line is a reject, among records that are not. Import the rejects apart."
                            .to_owned()
                    });
                } else if !self.ignoring {
                    let complaint = || self.names[at.node].complaint(name, why.as_deref());
                    self.stage.reject_unknown(at, Some(&name.text), complaint);
                } else {
                    self.note_dropped(at, name);
                }
                map.next_value::<IgnoredAny>().map(drop)
            }
        }
    }

    fn note_dropped(&mut self, at: At, name: &Name) {
        if !name.is_noted.replace(true) {
            self.stage.note_dropped(at.node, &name.text);
        }
    }

    fn fill(&mut self, at: At, name: &Name, to: &Destination, json: &str) {
        let earlier = &mut self.filled_by[at.node][to.column];
        if self.stage.is_filled(at, to.column) {
            if !self.ignoring || *earlier == to.likeness {
                return self.stage.reject_value(at, to.column, Code::DuplicateField, || {
                    format!(
                        "Field {} fills the same column as an earlier one. Remove one.",
                        shown(&name.text)
                    )
                });
            }
            if *earlier > to.likeness {
                return self.note_dropped(at, name);
            }
        }
        *earlier = to.likeness;
        match pointer::follow(json, &to.pointer) {
            Ok(Some(json)) => self.stage.put(at, to.column, Given::Json(json)),
            Ok(None) => {}
            Err(_) => {
                self.stage.reject_value(at, to.column, Code::WrongShape, || {
                    let (name, inner) = (shown(&name.text), shown(&to.pointer.join("/")));
                    format!("Field {name} has a single value where an object that holds {inner} is expected.")
                });
                // It is not absent, so no default may stand in for it.
                self.stage.put(at, to.column, Given::Json("null"));
            }
        }
    }
}

/// Expects the object that fills a row or, with `children`, that row's array of this node's records.
struct Shape<'w, 'a, 'p> {
    walker: &'w mut Walker<'a, 'p>,
    at: At,
    children: Option<usize>,
}

impl Shape<'_, '_, '_> {
    fn wrong<E>(self, found: &str) -> Result<(), E> {
        let stage = &mut *self.walker.stage;
        let field = self.children.map(|node| stage.plan.nodes[node].field.as_str());
        if field.is_none() && self.at.node == 0 {
            stage.distrust();
        }
        let could_split = found == STRING && self.children.is_some_and(|node| stage.takes_elements(node));
        stage.reject(self.at, field, Code::WrongShape, || match field {
            Some(field) if could_split => format!(
                "Field {} is {found}. Give an array, or give these children a split in the target, such as split = \";\".",
                shown(field)
            ),
            Some(field) => format!("Field {} is {found}. Give an array of records.", shown(field)),
            None => format!("The record is {found}. Give an object with its fields."),
        });
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Shape<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Shape<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if self.children.is_some() {
            IgnoredAny.visit_map(map)?;
            return self.wrong("an object");
        }
        self.walker.names[self.at.node].begin_object();
        while let Some(name) = map.next_key_seed(&mut self.walker.names[self.at.node])? {
            self.walker.field(self.at, &name, &mut map)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let Some(node) = self.children else {
            IgnoredAny.visit_seq(seq)?;
            return self.wrong("an array");
        };
        self.walker.stage.give(node, self.at);
        let mut ordinal = 1;
        while seq.next_element_seed(Child { walker: self.walker, node, parent: self.at, ordinal })?.is_some()
        {
            ordinal += 1;
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        if self.children.is_some() { Ok(()) } else { self.wrong("null") }
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        self.wrong(STRING)
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        self.wrong("a boolean")
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        self.wrong("a number")
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        self.wrong("a number")
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        self.wrong("a number")
    }
}

struct Child<'w, 'a, 'p> {
    walker: &'w mut Walker<'a, 'p>,
    node: usize,
    parent: At,
    ordinal: u64,
}

impl<'de> DeserializeSeed<'de> for Child<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        let at = self.walker.stage.begin_child(self.node, self.parent, self.ordinal);
        self.walker.row(at, json)?;
        self.walker.stage.end_row(at);
        Ok(())
    }
}
