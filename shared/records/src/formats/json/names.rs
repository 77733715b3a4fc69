//! The meaning of each field name, worked out once for a chunk.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::rc::Rc;

use indexmap::IndexMap;
use model::plan::Plan;
use serde::de::{DeserializeSeed, Deserializer, Visitor};

use crate::fields::{self, Matcher, Meaning, UNKNOWN_REMEDY};

pub struct Name {
    pub text: Rc<str>,
    pub meaning: Meaning,
    /// The stage has been told that it is dropped.
    pub is_noted: Cell<bool>,
    complaint: OnceCell<String>,
}

pub struct Names {
    matcher: Matcher,
    seen: IndexMap<Rc<str>, Rc<Name>>,
    /// Records mostly repeat their fields in one order, so this one is tried before any hashing.
    expected: usize,
}

impl Names {
    pub fn new(plan: &Plan, node: usize) -> Self {
        Self { matcher: Matcher::nested(plan, node), seen: IndexMap::new(), expected: 0 }
    }

    pub fn begin_object(&mut self) {
        self.expected = 0;
    }

    pub fn complaint(&self, name: &Name, why: Option<&str>) -> String {
        let complain =
            || format!("{} {UNKNOWN_REMEDY}", fields::unknown(&name.text, why, &self.matcher.names));
        name.complaint.get_or_init(complain).clone()
    }

    fn find(&mut self, text: &str) -> Rc<Name> {
        let place = match self.seen.get_index(self.expected) {
            Some((expected, _)) if **expected == *text => self.expected,
            _ => self.seen.get_index_of(text).unwrap_or_else(|| {
                let meaning = self.matcher.meaning(text);
                let name = Name {
                    text: text.into(),
                    meaning,
                    is_noted: Cell::new(false),
                    complaint: OnceCell::new(),
                };
                self.seen.insert_full(name.text.clone(), Rc::new(name)).0
            }),
        };
        self.expected = place + 1;
        self.seen[place].clone()
    }
}

impl<'de> DeserializeSeed<'de> for &mut Names {
    type Value = Rc<Name>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Rc<Name>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for &mut Names {
    type Value = Rc<Name>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E>(self, text: &str) -> Result<Rc<Name>, E> {
        Ok(self.find(text))
    }
}
