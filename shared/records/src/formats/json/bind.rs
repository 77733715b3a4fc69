//! What the first JSON records say of a file.

use indexmap::IndexMap;
use model::plan::Plan;
use model::{Code, Notice};
use serde_json::{Map, Value};

use super::download::Line;
use super::syntax::Members;
use crate::fields::added::{ERROR, LINE};
use crate::fields::{Parsed, offer_maps};
use crate::reader::Outline;

pub fn outline(objects: Vec<&Map<String, Value>>) -> Outline {
    let mut fields = IndexMap::<&String, Option<Vec<_>>>::new();
    for (name, value) in objects.into_iter().flatten() {
        let children = fields.entry(name).or_default();
        if let Value::Array(elements) = value {
            children.get_or_insert_default().extend(elements.iter().filter_map(Value::as_object));
        }
    }
    Outline { fields: fields.into_iter().map(|(name, inner)| (name.clone(), inner.map(outline))).collect() }
}

/// Whether a record was made from a row of a sheet of rejects.
pub fn was_sheet(record: &str, plan: &Plan) -> bool {
    let Ok(fields) = serde_json::from_str::<Members<'_>>(record) else { return false };
    [LINE, ERROR].iter().all(|name| fields.has(name) && plan.root().table.position(name).is_none())
}

pub fn refuse_group_by(plan: &Plan) -> Result<(), Notice> {
    if plan.nodes.iter().any(|node| !node.group_by.is_empty()) {
        let message = "The target has group_by, which groups the rows of a CSV file, but this file is JSON or Parquet. \
                       Send CSV, or nest the children in arrays and use a target without group_by.";
        return Err(Notice::new(Code::GroupByNeedsCsv, message));
    }
    Ok(())
}

/// The error for first records, of which this is the very first, that fill no column.
pub fn nothing_matches(first: &str, parsed: &Parsed, plan: &Plan) -> Notice {
    let cause = parsed.rejects.first().map(|reject| format!(" {}", reject.message)).unwrap_or_default();
    let message = format!(
        "No field of the first records matches a column of {}. Check the file and the table, \
         or name each column's field with map.COLUMN.{cause}",
        plan.root().table.name
    );
    let record = match plan.download {
        Some(_) => Line::lenient(first).record.map_or("", |record| record.get()),
        None => first,
    };
    let fields = serde_json::from_str(record).map_or(Vec::new(), |Members(fields)| fields);
    let names: Vec<_> = fields.iter().map(|(name, _)| name.as_str()).collect();
    offer_maps(Notice::new(Code::NoMatchingColumns, message), plan.root(), &[], &names)
}
