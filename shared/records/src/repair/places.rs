//! The place that a rejected record had in its original, from which a column may be set.

use model::Notice;
use model::names::shown;
use model::plan::{Fill, Plan};
use model::reject::Code;

use crate::fields::added::{ERROR, INDEX, LINE};
use crate::fields::{At, Stage};

fn root_ordinal(plan: &Plan) -> Option<String> {
    let column = plan.root().fills.iter().position(|fill| *fill == Fill::Ordinal)?;
    Some(shown(&plan.root().table.columns[column].name))
}

/// Refuses rejects that do not say where they stood, if the target needs to know.
pub fn require_places(plan: &Plan) -> Result<(), Notice> {
    let Some(column) = root_ordinal(plan) else { return Ok(()) };
    let message = format!(
        "The file has {LINE} or {ERROR}, so it holds rejects, but it has no {INDEX}. Column {column} is set from each \
         record's place in the original, so they would overwrite other records. Download the rejects again and \
         keep the columns that they add, or fix and import the whole original."
    );
    Err(Notice::new(model::Code::RejectsLackIndex, message))
}

/// Gives a record the place that it had in the original.
pub fn number(stage: &mut Stage<'_>, at: At, index: Option<u64>) {
    if let Some(index) = index {
        stage.number(at, index);
    } else if let Some(column) = root_ordinal(stage.plan) {
        stage.reject(at, None, Code::InvalidValue, || {
            format!(
                "Column {column} is set from the record's place in the original, which is not given. \
                 Put that number in a sheet's {INDEX}, or fix and import the whole original."
            )
        });
    }
}
