//! The caller's own labels on an import.

use std::collections::BTreeMap;

use crate::names::shown;
use crate::{Code, Notice};

pub type Meta = BTreeMap<String, String>;

/// They are in every event.
const MOST_LABELS: usize = 20;
const LONGEST_NAME: usize = 64;
const LONGEST_VALUE: usize = 500;

pub fn check(meta: &Meta) -> Result<(), Notice> {
    let is_name = |name: &str| {
        (1..=LONGEST_NAME).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    let message = if meta.len() > MOST_LABELS {
        format!("meta has {} labels, past the limit of {MOST_LABELS}. Leave some out.", meta.len())
    } else if let Some(name) = meta.keys().find(|name| !is_name(name)) {
        format!(
            "meta cannot have the name {}. Give 1 to {LONGEST_NAME} of A-Z, a-z, 0-9, _, - and .",
            shown(name)
        )
    } else if let Some((name, _)) =
        meta.iter().find(|(_, value)| value.len() > LONGEST_VALUE || value.contains('\0'))
    {
        format!(
            "meta.{name} is past the limit of {LONGEST_VALUE} bytes, or holds a NUL. Give an id, and keep the rest yourself."
        )
    } else {
        return Ok(());
    };
    Err(Notice::new(Code::InvalidMeta, message))
}
