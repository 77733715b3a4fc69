//! From the catalog's description of a type to the way its values are read.

use model::catalog::{Kind, ValueType};
use serde::Deserialize;

use super::canonical;
use super::layers::{Layer, Shape, Tree};

#[derive(Deserialize)]
pub struct Described {
    sql: String,
    is_domain: bool,
    loose_collation: Option<String>,
    /// The base type, then the types that it is made of, depth first.
    layers: Vec<Layer>,
}

impl From<Described> for ValueType {
    fn from(described: Described) -> Self {
        let Described { sql, is_domain, loose_collation, layers } = described;
        let tree = Tree::of(&layers);
        let kind = tree.map(kind).unwrap_or_default();
        let canonical = tree
            .filter(|_| kind.is_read_by_server())
            .and_then(|tree| canonical::text(tree, &format!("(v::{sql})")));
        let is_enum = layers.first().is_some_and(|base| base.form == 'e');
        let (base, operator_schema) =
            layers.into_iter().next().map(|base| (base.name, base.operator_schema)).unwrap_or_default();
        Self { sql, kind, is_domain, is_enum, base, operator_schema, loose_collation, canonical }
    }
}

fn kind(tree: Tree<'_>) -> Kind {
    let compound = match tree.shape() {
        Shape::Single => return single_kind(tree.layer),
        Shape::Array(element) => return Kind::Array(Box::new(kind(element))),
        Shape::Range(bound) => Kind::Range(Box::new(kind(bound))),
        Shape::Multirange(bound) => Kind::Multirange(Box::new(kind(bound))),
        Shape::Composite(fields) => Kind::Composite(fields.into_iter().map(kind).collect()),
    };
    // There is no call to take apart what the server reads rightly.
    if compound.can_be_misread() { compound } else { Kind::Other }
}

fn single_kind(layer: &Layer) -> Kind {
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
        ("pg_catalog", "time") => Kind::Time,
        ("pg_catalog", "timetz") => Kind::TimeTz,
        ("pg_catalog", "money") => Kind::Money,
        ("pg_catalog", "interval") => Kind::Interval((layer.modifier >> 16) as u16),
        ("pg_catalog", "bytea") => Kind::Bytes,
        ("pg_catalog", "name") => Kind::ShortText(63),
        ("pg_catalog", "char") => Kind::ShortText(1),
        _ if layer.category == 'S' => Kind::OtherText,
        _ => Kind::Other,
    }
}
