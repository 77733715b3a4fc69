//! Digests of the records' keys, equal where the database holds the keys equal.

use std::collections::HashMap;

use model::batch::Batch;
use model::catalog::{Kind, ValueType};
use model::plan::Plan;
use sqlx::PgConnection;
use xxhash_rust::xxh3::xxh3_128;

use super::values::read_values;
use crate::lookup::Names;
use crate::{actor, sql};

pub async fn key_digests(connection: &mut PgConnection, plan: &Plan, batch: &Batch) -> sqlx::Result<Vec<u8>> {
    let key = plan.root().staged_key();
    let everyone: Vec<_> = (0..batch.records.len()).collect();
    let mut canonical = HashMap::new();
    for &column in &key {
        let (value_type, cells) = (plan.staged_type(0, column), &batch.nodes[0].columns[column]);
        if plan.root().fills[column].lookup().is_some() {
            actor::enter(connection, &plan.actor).await?;
            let names = Names::find(connection, plan, (0, column), cells, &everyone).await?;
            actor::leave(connection, &plan.actor).await?;
            canonical.insert(column, names.identities(plan, cells));
        } else if let Some(expression) = canonical_text(value_type) {
            canonical.insert(
                column,
                read_values(connection, plan, value_type, cells, &everyone, &expression, true).await?.texts,
            );
        }
    }
    let parts: Vec<_> = key
        .iter()
        .map(|&column| match canonical.get(&column) {
            Some(cells) => (cells, &Kind::Other),
            None => (&batch.nodes[0].columns[column], &plan.staged_type(0, column).kind),
        })
        .collect();
    let (mut digests, mut bytes) = (Vec::with_capacity(16 * everyone.len()), Vec::new());
    if let [(cells, kind)] = parts[..]
        && kind.is_integer()
    {
        // An integer is its own digest, so that a file in key order needs no sorting.
        let digest = |key: i64| 1 << 64 | u128::from(key.abs_diff(i64::MIN));
        return Ok(everyone
            .iter()
            .flat_map(|&row| sql::integer(cells.get(row)).map_or(0, digest).to_be_bytes())
            .collect());
    }
    for record in everyone {
        bytes.clear();
        let whole = parts.iter().try_for_each(|(cells, kind)| {
            cells.get(record).value().map(|value| push_key_part(&mut bytes, value, kind))
        });
        digests.extend_from_slice(&whole.map_or(0, |()| xxh3_128(&bytes)).to_le_bytes());
    }
    Ok(digests)
}

/// For a type whose equality only the server knows: one spelling for all values that are equal.
fn canonical_text(value_type: &ValueType) -> Option<String> {
    let value = value_type.canonical.clone().unwrap_or_else(|| format!("v::{}", value_type.sql));
    let Some(collation) = &value_type.loose_collation else {
        return value_type.kind.is_read_by_server().then_some(value);
    };
    let hash = |seed| format!("hashtextextended(({value})::text COLLATE {collation}, {seed})");
    Some(format!("{} || ' ' || {}", hash(1), hash(2)))
}

/// Adds a value to a key, without whatever equality overlooks.
pub fn push_key_part(key: &mut Vec<u8>, value: &[u8], kind: &Kind) {
    let value = match kind {
        Kind::Text { padded: true, .. } => {
            &value[..value.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)]
        }
        _ => value,
    };
    let start = key.len();
    key.extend_from_slice(value);
    match (kind, &mut key[start..]) {
        // The display scale: 1.5 is 1.50.
        (Kind::Numeric(_), [_, _, _, _, _, _, high, low, ..]) => (*high, *low) = (0, 0),
        (Kind::Float4 | Kind::Float8, [sign @ 0x80, rest @ ..]) if rest.iter().all(|&byte| byte == 0) => {
            *sign = 0
        }
        _ => {}
    }
    key.extend_from_slice(&(value.len() as u32).to_le_bytes());
}
