//! Following a JSON pointer through text, so that numbers keep every digit.

use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::value::text_of;

/// `None` if nothing is there. A null on the way is the result, and any other scalar an error.
pub fn follow<'a>(mut json: &'a str, steps: &[String]) -> Result<Option<&'a str>, serde_json::Error> {
    for step in steps {
        if json == "null" {
            break;
        }
        match serde_json::Deserializer::from_str(json).deserialize_any(Step(step))? {
            Some(inner) => json = inner.get(),
            None => return Ok(None),
        }
    }
    Ok(Some(json))
}

struct Step<'a>(&'a str);

impl<'de> Visitor<'de> for Step<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if text_of(name.get()).is_some_and(|name| name == self.0) {
                found = Some(value);
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let (wanted, mut place, mut found) = (self.0.parse::<usize>().ok(), 0, None);
        while let Some(value) = seq.next_element()? {
            if wanted == Some(place) {
                found = Some(value);
            }
            place += 1;
        }
        Ok(found)
    }
}
