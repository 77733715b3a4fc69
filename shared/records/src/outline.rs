//! The fields of a file's first records, from which a target can be drafted.

use indexmap::IndexMap;
use model::layout::Layout;
use model::limits::Limits;
use serde_json::{Map, Value};

use crate::framing::Pieces;
use crate::survey::Sample;
use crate::{Input, ReadError};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// In the order first seen. An array has the outline of its objects, which is empty if it holds scalars.
    pub fields: Vec<(String, Option<Outline>)>,
}

pub fn outline(input: Input, filename: Option<&str>) -> Result<Outline, ReadError> {
    let Sample { layout, chunk } = Sample::take(input, filename, None, &Limits::default())?;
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
