//! The part of staging that needs the server: values of types that only it can read, expressions, and keys.

mod characters;
mod computed;
mod evaluate;
mod filter;
mod inherit;
mod keys;
mod name_parts;
mod ranks;
mod refuse;
mod spellings;
mod values;

use model::cells::Cells;
use model::options::Options;
use model::plan::{Fill, Plan};
use records::Parsed;
use sqlx::PgConnection;

use crate::{Error, actor, lookup};
pub use characters::check_characters;
use keys::check_keys;
pub(crate) use keys::{push_key_part, repeated_child};
pub(crate) use ranks::push_rank;
pub use ranks::ranks;
pub use spellings::spellings;
use values::check_column;
pub(crate) use values::read_constant;

/// Checks the fields that expressions use, and skips the records for which the filter is not true.
pub async fn apply_filter(
    connection: &mut PgConnection,
    plan: &Plan,
    options: &Options,
    parsed: &mut Parsed,
) -> Result<(), Error> {
    if let Some(zone) = &options.timezone {
        sqlx::query("select set_config('timezone', $1, true)").bind(zone).execute(&mut *connection).await?;
    }
    actor::set(connection, &plan.actor.settings).await?;
    for (node, own) in plan.nodes.iter().enumerate() {
        for slot in own.input_slots() {
            check_column(connection, plan, parsed, (node, slot)).await?;
            inherit::inherit(plan, &mut parsed.batch, (node, slot));
        }
    }
    Ok(filter::filter(connection, plan, parsed).await?)
}

/// Applies the filter, fills the columns that have `sql`, and rejects the records with values that their types refuse.
///
/// Gives a 16-byte digest of each record's key, equal where the database holds keys equal, and zero where the
/// key is unreadable. With no key there are none.
pub async fn check(
    connection: &mut PgConnection,
    plan: &Plan,
    options: &Options,
    parsed: &mut Parsed,
) -> Result<Vec<u8>, Error> {
    apply_filter(connection, plan, options, parsed).await?;
    for (node, own) in plan.nodes.iter().enumerate() {
        for column in own.columns_where(Fill::is_staged) {
            if let Fill::Computed(computed) = &own.fills[column] {
                computed::compute(connection, plan, options, parsed, (node, column), computed).await?;
            }
            check_column(connection, plan, parsed, (node, column)).await?;
        }
    }
    name_parts::check_name_parts(plan, parsed);
    refuse::note_keyless(plan, parsed);
    let batch = &mut parsed.batch;
    lookup::pack_names(plan, batch);
    for (own, rows) in plan.nodes.iter().zip(&mut batch.nodes) {
        rows.columns[own.input_slots()].fill(Cells::default());
    }
    Ok(check_keys(connection, plan, parsed).await?)
}
