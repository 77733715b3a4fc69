//! One line of a download.

use model::names::shown;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::fields::added::{ADDED, ORIGIN, RECORD};
use crate::formats::json::syntax::{Members, cause};
use crate::repair::{Note, Origin};
use crate::value::text_of;

#[derive(Default, Deserialize)]
pub struct Line<'a> {
    #[serde(borrow)]
    pub record: Option<&'a RawValue>,
    #[serde(rename = "_reject_origin")]
    pub origin: Option<Origin>,
}

impl<'a> Line<'a> {
    /// What can be had from any text.
    pub fn lenient(text: &'a str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn note(&self) -> Note {
        Note::parse(self.origin.as_ref().map_or("", |origin| &origin.read_with))
    }

    /// The record and its origin, or else why they cannot be read. `rows` is what the file's lines hold.
    pub fn open(text: &'a str, rows: bool) -> Result<(&'a str, Origin), String> {
        let line: Self = serde_json::from_str(text)
            .map_err(|error| format!("The line is not a whole reject: {}. Restore it.", cause(&error)))?;
        let Some(mut origin) = line.origin else {
            return Err(format!(
                "The file holds rejects, but this line has no {ORIGIN}. Restore that, or import the record apart."
            ));
        };
        let Some(record) = line.record.map(RawValue::get) else {
            return Err(format!("The reject has no {RECORD}. Copy it from the original."));
        };
        if origin.rows != rows {
            return Err("The reject is from another kind of file than the first one. Import it apart.".into());
        }
        origin.added.truncate(ADDED.len());
        origin.literal.sort_unstable();
        origin.faulty.sort_unstable();
        if record.starts_with('"') && text_of(record).is_some_and(|text| origin.is_faulty("", &text)) {
            return Err(format!(
                "The {RECORD} is still the text of a line that was not JSON. Make it an object."
            ));
        }
        if !rows
            && !origin.faulty.is_empty()
            && let Ok(Members(members)) = serde_json::from_str(record)
        {
            let is_faulty = |name: &str, json: &RawValue| {
                text_of(json.get()).is_some_and(|text| origin.is_faulty(name, &text))
            };
            if let Some((name, _)) = members.iter().find(|(name, json)| is_faulty(name, json)) {
                return Err(format!(
                    "Field {} still stands for a value that could not be read. Correct it.",
                    shown(name)
                ));
            }
        }
        Ok((record, origin))
    }
}
