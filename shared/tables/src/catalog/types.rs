//! From the catalog's description of a type to the way its values are read.

use model::catalog::{Kind, Name, ValueType};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Described {
    sql: String,
    is_domain: bool,
    loose_collation: Option<String>,
    /// The base type, then its element's if it is an array.
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
struct Layer {
    name: Name,
    category: char,
    modifier: i32,
    operator_schema: String,
}

impl From<Described> for ValueType {
    fn from(described: Described) -> Self {
        let kind = kind(&described.layers);
        let (base, operator_schema) = described
            .layers
            .into_iter()
            .next()
            .map(|base| (base.name, base.operator_schema))
            .unwrap_or_default();
        let Described { sql, is_domain, loose_collation, .. } = described;
        Self { sql, kind, is_domain, base, operator_schema, loose_collation }
    }
}

fn kind(layers: &[Layer]) -> Kind {
    let Some((layer, inner)) = layers.split_first() else { return Kind::Other };
    // Variable-length types count their four-byte header in the modifier.
    let size = u32::try_from(layer.modifier - 4).ok();
    let digits = u8::try_from(layer.modifier).ok();
    match (layer.name.schema.as_str(), layer.name.name.as_str()) {
        ("pg_catalog", "bool") => Kind::Bool,
        ("pg_catalog", "int2") => Kind::Int2,
        ("pg_catalog", "int4") => Kind::Int4,
        ("pg_catalog", "int8") => Kind::Int8,
        ("pg_catalog", "float4") => Kind::Float4,
        ("pg_catalog", "float8") => Kind::Float8,
        // The scale is an 11-bit signed number.
        ("pg_catalog", "numeric") => {
            Kind::Numeric(size.map(|s| ((s >> 16) as u16, ((s & 0x7ff) ^ 1024) as i16 - 1024)))
        }
        ("pg_catalog", "text" | "varchar") => Kind::Text { limit: size, padded: false },
        ("pg_catalog", "bpchar") => Kind::Text { limit: size, padded: true },
        ("pg_catalog", "date") => Kind::Date,
        ("pg_catalog", "timestamp") => Kind::Timestamp(digits),
        ("pg_catalog", "timestamptz") => Kind::TimestampTz(digits),
        ("pg_catalog", "uuid") => Kind::Uuid,
        ("pg_catalog", "json" | "jsonb") => Kind::Json,
        _ if layer.category == 'A' && !inner.is_empty() => Kind::Array(Box::new(kind(inner))),
        _ if layer.category == 'S' => Kind::OtherText,
        _ => Kind::Other,
    }
}
