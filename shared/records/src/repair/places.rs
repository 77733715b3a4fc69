//! The place that a rejected record had in its original, from which a column may be set.

use model::names::shown;
use model::occurrence::Place;
use model::plan::{Fill, Plan};
use model::reject::Code;
use model::{ImportId, Notice};

use crate::fields::added::{ERROR, INDEX, LINE};
use crate::fields::{At, Stage};

/// The name of a root column that is set from the record's place.
fn placed_column(plan: &Plan) -> Option<String> {
    let column =
        plan.root().fills.iter().position(|fill| matches!(fill, Fill::Ordinal | Fill::Occurrence))?;
    Some(shown(&plan.root().table.columns[column].name))
}

pub fn needs_places(plan: &Plan) -> bool {
    placed_column(plan).is_some()
}

/// Refuses rejects that do not say where they stood, if the target needs to know.
pub fn require_places(plan: &Plan) -> Result<(), Notice> {
    let Some(column) = placed_column(plan) else { return Ok(()) };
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
    } else if let Some(column) = placed_column(stage.plan) {
        stage.reject(at, None, Code::InvalidValue, || {
            format!(
                "Column {column} is set from the record's place in the original, which is not given. \
                 Put that number in a sheet's {INDEX}, or fix and import the whole original."
            )
        });
    }
}

/// Notes where a reject that has come back first stood, if its `occurrence` depends on that.
pub fn trace(stage: &mut Stage<'_>, at: At, index: Option<u64>, import: impl FnOnce() -> Option<ImportId>) {
    let Some(column) = stage.occurrence else { return };
    let place = import().zip(index).map(|(import, index)| Place { import, index });
    stage.note_place(at, place);
    if place.is_none() {
        let column = shown(stage.plan.root().slot_name(column));
        stage.reject(at, None, Code::InvalidValue, || {
            format!(
                "Column {column} counts records of the original, and this one does not say which import that was. \
                 Keep the end of a sheet's {ERROR} as it was downloaded, or fix and import the whole original."
            )
        });
    }
}
