//! Detects a file's layout from its first records.

mod conventions;
mod returned;
mod sample;

use std::collections::HashSet;

use model::limits::{ChunkRows, Limits};
use model::names::fold;
use model::options::Options;
use model::plan::{Fill, Node, Plan};

use crate::error::ReadError;
use crate::fields::known_names;
use crate::formats;
use crate::open::Input;
use crate::reader::{Detected, Evidence, Outline};
pub use returned::options_for_rejects;

/// Reads a bounded start of the file, and writes what it worked out into `options`.
pub fn detect(
    input: Input,
    filename: Option<&str>,
    plan: &Plan,
    options: &mut Options,
    limits: &Limits,
) -> Result<Detected, ReadError> {
    let evidence = Evidence { filename, is_known: &known_names(plan), is_draft: false };
    // Until its fields are known, the file may fill any column.
    let most_fields = |node: &Node| node.columns_where(|fill| matches!(fill, Fill::Field(_))).len();
    let limits = &Limits { chunk_rows: Some(ChunkRows::of(plan.nodes.iter().map(most_fields))), ..*limits };
    let sample = sample::take(input, evidence, options, limits)?;
    let mut found = Detected {
        layout: sample.layout.clone(),
        supplied: Vec::new(),
        may_supply_more: false,
        plan: Plan { chunk_rows: limits.chunk_rows, presumes_decimal: false, ..plan.clone() },
        is_partial: false,
    };
    let note = formats::reader(&sample.layout).bind(&sample, &mut found, options)?;
    if !found.may_supply_more {
        found.plan.chunk_rows = Some(ChunkRows::of(found.supplied.iter().map(|columns| columns.len())));
    }
    conventions::decide(&sample, note, &mut found, options)?;
    Ok(found)
}

/// The names of the table's `columns` help to find the header.
pub fn outline(input: Input, filename: Option<&str>, columns: &[String]) -> Result<Outline, ReadError> {
    let columns: HashSet<_> = columns.iter().map(|name| fold(name)).collect();
    let evidence = Evidence { filename, is_known: &|name| columns.contains(&fold(name)), is_draft: true };
    let sample = sample::take(input, evidence, &mut Options::default(), &Limits::default())?;
    Ok(formats::reader(&sample.layout).outline(&sample.chunk))
}
