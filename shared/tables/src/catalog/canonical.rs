//! One spelling for values that the database holds equal but prints differently, such as `{1.0}` and `{1}`.
//!
//! The types' own hash functions will not do: that of `numeric` ignores the sign.

use super::layers::{Shape, Tree};
use crate::sql::quote;

/// In printed JSON: a string, which is kept, or a fraction, which is kept up to its trailing zeros.
const STRING_OR_FRACTION: &str = r#"$re$("(?:[^"\\]|\\.)*")|(\.[0-9]*[1-9])0*|\.0+$re$"#;

/// SQL for the canonical text of `value`. `None` if the way that it prints will do.
pub fn text(tree: Tree<'_>, value: &str) -> Option<String> {
    // A subquery's own `part` hides that of the query around it, except in its FROM.
    let each = |part: String| format!("ARRAY(SELECT {part} FROM (SELECT unnest({value}) AS part) parts)");
    let parts = match tree.shape() {
        Shape::Single => return single(&tree.layer.name.name, value),
        Shape::Array(element) => format!("array_dims({value}), {}", each(text(element, "parts.part")?)),
        Shape::Range(bound) => range(bound, value)?,
        Shape::Multirange(bound) => each(format!("ROW({})::text", range(bound, "parts.part")?)),
        Shape::Composite(fields) => {
            let field = |tree: Tree<'_>| {
                let field = format!("({value}).{}", quote(&tree.layer.field));
                text(tree, &field).unwrap_or(field)
            };
            fields.into_iter().map(field).collect::<Vec<_>>().join(", ")
        }
    };
    // IS NULL would also hold for a composite value whose fields are all NULL.
    Some(format!("CASE WHEN num_nulls({value}) = 0 THEN ROW({parts})::text END"))
}

fn range(bound: Tree<'_>, value: &str) -> Option<String> {
    let (lower, upper) = (text(bound, &format!("lower({value})"))?, text(bound, &format!("upper({value})"))?);
    Some(format!("isempty({value}), lower_inc({value}), upper_inc({value}), {lower}, {upper}"))
}

fn single(type_name: &str, value: &str) -> Option<String> {
    Some(match type_name {
        "numeric" => format!("trim_scale({value})::text"),
        // Minus zero plus zero is zero.
        "float4" | "float8" => format!("({value} + 0::float8)::text"),
        // The cast drops the padding.
        "bpchar" => format!("{value}::text"),
        "citext" => format!("lower({value}::text)"),
        "interval" => format!("justify_interval({value})::text"),
        "jsonb" => format!(r"regexp_replace({value}::text, {STRING_OR_FRACTION}, $re$\1\2$re$, 'g')"),
        _ => return None,
    })
}
