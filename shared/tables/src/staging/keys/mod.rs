//! Digests of the records' keys, equal where the database holds the keys equal.

mod expression;
mod faults;

use std::borrow::Cow;
use std::collections::HashMap;

use model::batch::Batch;
use model::catalog::{Kind, ValueType};
use model::cells::Cells;
use model::key::KeyPart;
use model::plan::{Matching, Plan};
use records::Parsed;
use sqlx::PgConnection;
use xxhash_rust::xxh3::xxh3_128;

use self::expression::{Operands, Unfit};
pub use self::faults::repeated_child;
use super::values::read_values;
use crate::lookup::Names;
use crate::{actor, sql};

/// Rejects the records whose keys, or whose children's, an index's expressions refuse or hold equal, and gives the
/// root's digests.
pub async fn check_keys(
    connection: &mut PgConnection,
    plan: &Plan,
    parsed: &mut Parsed,
) -> sqlx::Result<Vec<u8>> {
    let mut digests = Vec::new();
    if plan.root().matching != Matching::Append {
        let keys = Keys::of(connection, plan, &parsed.batch, 0).await?;
        faults::reject_unfit(plan, parsed, 0, keys.unfit);
        digests = keys.digests;
    }
    for node in (1..plan.nodes.len()).filter(|&node| plan.nodes[node].expression_index().is_some()) {
        let keys = Keys::of(connection, plan, &parsed.batch, node).await?;
        faults::reject_unfit(plan, parsed, node, keys.unfit);
        faults::reject_repeats(plan, parsed, node, &keys.digests);
    }
    Ok(digests)
}

pub async fn key_digests(connection: &mut PgConnection, plan: &Plan, batch: &Batch) -> sqlx::Result<Vec<u8>> {
    Ok(Keys::of(connection, plan, batch, 0).await?.digests)
}

/// Those of one node's rows.
struct Keys {
    /// 16 bytes for each row.
    digests: Vec<u8>,
    unfit: Vec<Unfit>,
}

impl Keys {
    async fn of(
        connection: &mut PgConnection,
        plan: &Plan,
        batch: &Batch,
        node: usize,
    ) -> sqlx::Result<Self> {
        let (own, staged) = (&plan.nodes[node], &batch.nodes[node].columns);
        let everyone: Vec<_> = (0..batch.row_count(node)).collect();
        let mut names = HashMap::new();
        for column in own.staged_key().into_iter().filter(|&column| own.fills[column].lookup().is_some()) {
            actor::enter(connection, &plan.actor).await?;
            names.insert(
                column,
                Names::find(connection, plan, (node, column), &staged[column], &everyone).await?,
            );
            actor::leave(connection, &plan.actor).await?;
        }
        let (mut parts, mut unfit) = (Vec::new(), Vec::new());
        for part in own.key_parts() {
            parts.push(match part {
                KeyPart::Expression(part) => {
                    let operands = Operands { plan, batch, node, part, names: &names };
                    let Some(texts) =
                        operands.evaluate(connection, canonical_result(&part.value_type), &mut unfit).await?
                    else {
                        continue;
                    };
                    (Cow::Owned(texts), &Kind::Other)
                }
                KeyPart::Column(column) => {
                    let (value_type, cells) = (plan.staged_type(node, column), &staged[column]);
                    if let Some(names) = names.get(&column) {
                        (Cow::Owned(names.identities(plan, cells)), &Kind::Other)
                    } else if let Some(text) = canonical_text(value_type) {
                        let read =
                            read_values(connection, plan, value_type, cells, &everyone, &text, true).await?;
                        (Cow::Owned(read.texts), &Kind::Other)
                    } else {
                        (Cow::Borrowed(cells), &value_type.kind)
                    }
                }
            });
        }
        Ok(Self { digests: digests(&parts, everyone.len()), unfit })
    }
}

fn digests(parts: &[(Cow<'_, Cells>, &Kind)], rows: usize) -> Vec<u8> {
    if let [(cells, kind)] = parts
        && kind.is_integer()
    {
        // An integer is its own digest, so that a file in key order needs no sorting.
        let digest = |key: i64| 1 << 64 | u128::from(key.abs_diff(i64::MIN));
        return (0..rows)
            .flat_map(|row| sql::integer(cells.get(row)).map_or(0, digest).to_be_bytes())
            .collect();
    }
    let (mut digests, mut bytes) = (Vec::with_capacity(16 * rows), Vec::new());
    for row in 0..rows {
        bytes.clear();
        let whole = parts.iter().try_for_each(|(cells, kind)| {
            cells.get(row).value().map(|value| push_key_part(&mut bytes, value, kind))
        });
        digests.extend_from_slice(&whole.map_or(0, |()| xxh3_128(&bytes)).to_le_bytes());
    }
    digests
}

/// As [`canonical_text`], for an expression's result, which comes as text whatever its type.
fn canonical_result(value_type: &ValueType) -> Option<String> {
    match value_type.kind {
        Kind::Numeric(_) => Some("trim_scale(v::numeric)".to_owned()),
        // Minus zero plus zero is zero.
        Kind::Float4 | Kind::Float8 => Some("v::float8 + 0".to_owned()),
        _ => canonical_text(value_type),
    }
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
