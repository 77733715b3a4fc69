//! The fields of a file's first records, from which a target can be drafted.

use std::collections::HashSet;

use indexmap::IndexMap;
use model::layout::Layout;
use model::limits::Limits;
use model::names::fold;
use model::options::Options;
use serde_json::{Map, Value};

use super::sample::Sample;
use crate::cut::framing::Pieces;
use crate::sheet::Evidence;
use crate::{Input, ReadError};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In the order first seen. An array has the outline of its objects, which is empty if it holds scalars.
    pub fields: Vec<(String, Option<Outline>)>,
}

/// The names of the table's `columns` help to find the header.
pub fn outline(input: Input, filename: Option<&str>, columns: &[String]) -> Result<Outline, ReadError> {
    let columns: HashSet<_> = columns.iter().map(|name| fold(name)).collect();
    let evidence = Evidence { is_known: &|name| columns.contains(&fold(name)), is_draft: true };
    let Sample { layout, chunk, .. } =
        Sample::take(input, filename, evidence, &mut Options::default(), &Limits::default())?;
    if let Layout::Csv(sheet) = layout {
        let named = sheet.header.into_iter().filter(|name| !name.is_empty());
        return Ok(Outline { fields: named.map(|name| (name, None)).collect() });
    }
    let pieces = Pieces::of(&chunk, &layout).into_iter().flatten();
    let records: Vec<Map<_, _>> = pieces.filter_map(|piece| serde_json::from_str(piece.text).ok()).collect();
    Ok(Outline::of(records.iter().collect()))
}

impl Outline {
    fn of(objects: Vec<&Map<String, Value>>) -> Self {
        let mut fields = IndexMap::<&String, Option<Vec<_>>>::new();
        for (name, value) in objects.into_iter().flatten() {
            let children = fields.entry(name).or_default();
            if let Value::Array(elements) = value {
                children.get_or_insert_default().extend(elements.iter().filter_map(Value::as_object));
            }
        }
        Self { fields: fields.into_iter().map(|(name, inner)| (name.clone(), inner.map(Self::of))).collect() }
    }
}
