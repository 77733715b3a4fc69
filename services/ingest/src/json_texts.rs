//! A JSON object's values as a query string would give them. They stay JSON text until then, so that no number passes
//! through a float.

use std::collections::BTreeMap;

use model::meta::Meta;
use model::names::shown;
use serde::Deserialize;
use serde_json::value::RawValue;

pub type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

/// A null is left out, and a list is joined with commas.
pub fn of<'a, T: FromIterator<(String, String)>>(
    values: impl IntoIterator<Item = (String, &'a RawValue)>,
) -> Result<T, String> {
    let text = |(name, value): (String, &RawValue)| {
        let items = parse::<Vec<&RawValue>>(value).unwrap_or_else(|| vec![value]);
        match items.into_iter().map(scalar).collect::<Option<Vec<_>>>() {
            Some(items) => Ok((name, items.join(","))),
            None => Err(no_scalar(&name)),
        }
    };
    values.into_iter().filter(|(_, value)| value.get() != "null").map(text).collect()
}

/// Likewise, with `{"map": {"a": …}}` as `map.a`.
pub fn options(given: Fields<'_>) -> Result<Vec<(String, String)>, String> {
    let mut options = Vec::new();
    for (name, value) in given {
        match parse::<Fields>(value) {
            Some(inner) => {
                options.extend(inner.into_iter().map(|(part, value)| (format!("{name}.{part}"), value)))
            }
            None => options.push((name, value)),
        }
    }
    of(options)
}

/// Likewise, but with no list, which would not come back as it was given.
pub fn meta(given: Fields<'_>) -> Result<Meta, String> {
    match given.iter().find(|(_, value)| value.get().starts_with('[')) {
        Some((name, _)) => Err(no_scalar(name)),
        None => of(given),
    }
}

fn no_scalar(name: &str) -> String {
    format!("Give {} as a string, a number or a boolean.", shown(name))
}

fn scalar(value: &RawValue) -> Option<String> {
    match value.get().bytes().next()? {
        b'"' => parse(value),
        b'{' | b'[' | b'n' => None,
        _ => Some(value.get().to_owned()),
    }
}
