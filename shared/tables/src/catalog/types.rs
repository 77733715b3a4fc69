//! From the catalog's description of a type to the way its values are read.

use model::catalog::{Kind, Name, ValueType};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Described {
    sql: String,
    is_domain: bool,
    loose_collation: Option<String>,
    /// The base type, then the types that it is made of, depth first.
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
pub struct Layer {
    pub name: Name,
    depth: usize,
    /// Its name in the composite type that holds it.
    pub field: String,
    form: char,
    category: char,
    modifier: i32,
    operator_schema: String,
}

/// A type, with the types that it is made of.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub layer: &'a Layer,
    below: &'a [Layer],
}

pub enum Shape<'a> {
    Single,
    Array(Tree<'a>),
    Range(Tree<'a>),
    /// With the type of its bounds.
    Multirange(Tree<'a>),
    Composite(Vec<Tree<'a>>),
}

impl<'a> Tree<'a> {
    fn of(layers: &'a [Layer]) -> Option<Self> {
        layers.split_first().map(|(layer, below)| Self { layer, below })
    }

    pub fn shape(self) -> Shape<'a> {
        let mut parts = self.below.chunk_by(|_, next| next.depth > self.layer.depth + 1).filter_map(Self::of);
        match self.layer.form {
            'c' => Shape::Composite(parts.collect()),
            'r' => parts.next().map_or(Shape::Single, Shape::Range),
            'm' => parts.next().map_or(Shape::Single, Shape::Multirange),
            // These two are written with spaces, not as array literals.
            _ if matches!(self.layer.name.name.as_str(), "int2vector" | "oidvector") => Shape::Single,
            _ => parts.next().map_or(Shape::Single, Shape::Array),
        }
    }
}

impl From<Described> for ValueType {
    fn from(described: Described) -> Self {
        let Described { sql, is_domain, loose_collation, layers } = described;
        let tree = Tree::of(&layers);
        let kind = tree.map(kind).unwrap_or_default();
        let canonical = tree
            .filter(|_| kind.is_read_by_server())
            .and_then(|tree| super::canonical::text(tree, &format!("(v::{sql})")));
        let (base, operator_schema) =
            layers.into_iter().next().map(|base| (base.name, base.operator_schema)).unwrap_or_default();
        Self { sql, kind, is_domain, base, operator_schema, loose_collation, canonical }
    }
}

fn kind(tree: Tree<'_>) -> Kind {
    let whole = match tree.shape() {
        Shape::Single => return single_kind(tree.layer),
        Shape::Array(element) => return Kind::Array(Box::new(kind(element))),
        Shape::Range(bound) => Kind::Range(Box::new(kind(bound))),
        Shape::Multirange(bound) => Kind::Multirange(Box::new(kind(bound))),
        Shape::Composite(fields) => Kind::Composite(fields.into_iter().map(kind).collect()),
    };
    // There is no call to take apart what the server reads rightly.
    if whole.can_be_misread() { whole } else { Kind::Other }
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
