//! A type as the catalog describes it, with the types that it is made of.

use model::catalog::Name;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Layer {
    pub name: Name,
    depth: usize,
    /// Its name in the composite type that holds it.
    pub field: String,
    pub form: char,
    pub category: char,
    pub modifier: i32,
    pub operator_schema: String,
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
    pub fn of(layers: &'a [Layer]) -> Option<Self> {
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
