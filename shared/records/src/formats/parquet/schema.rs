//! A file's schema as structs, lists and maps, with the levels that tell where each leaf's values belong.

use std::ops::Range;

use model::limits::Limits;
use model::names::shown;
use model::{Code, Notice};
use parquet::basic::{ConvertedType, LogicalType, Repetition};
use parquet::schema::types::Type;

use super::leaf::Leaf;

pub struct Schema {
    pub fields: Vec<Field>,
    /// In the order of the file's own columns.
    pub leaves: Vec<Leaf>,
}

pub struct Field {
    pub name: String,
    pub leaves: Range<usize>,
    /// Below this definition level it is NULL.
    pub defined_at: i16,
    pub shape: Shape,
}

pub enum Shape {
    Leaf,
    Struct(Vec<Field>),
    /// It has an element at a definition level of one more, and a further one at this repetition level.
    List {
        element: Box<Field>,
        repeats_at: i16,
    },
    /// Likewise.
    Map {
        entry: Box<[Field; 2]>,
        repeats_at: i16,
    },
}

#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
    depth: usize,
}

impl Levels {
    fn repeated(self) -> Self {
        Self { definition: self.definition + 1, repetition: self.repetition + 1, ..self }
    }
}

struct Builder<'a> {
    leaves: Vec<Leaf>,
    limits: &'a Limits,
}

impl Schema {
    pub fn of(root: &Type, limits: &Limits) -> Result<Self, Notice> {
        let mut builder = Builder { leaves: Vec::new(), limits };
        let fields = builder.fields(root, Levels::default())?;
        Ok(Self { fields, leaves: builder.leaves })
    }
}

impl Builder<'_> {
    fn fields(&mut self, group: &Type, levels: Levels) -> Result<Vec<Field>, Notice> {
        if group.get_fields().is_empty() {
            return Err(unsupported(group, "has no fields"));
        }
        group.get_fields().iter().map(|field| self.field(field, levels)).collect()
    }

    fn field(&mut self, own: &Type, levels: Levels) -> Result<Field, Notice> {
        if levels.depth >= self.limits.nesting {
            let message = format!(
                "The schema is past the limit of {} levels of nesting. Flatten it, or raise LONGSHORE_MAX_NESTING.",
                self.limits.nesting
            );
            return Err(Notice::new(Code::NestingTooDeep, message));
        }
        let levels = Levels { depth: levels.depth + 1, ..levels };
        if !is_repeated(own) {
            return self.single(
                own,
                Levels { definition: levels.definition + i16::from(own.is_optional()), ..levels },
            );
        }
        let element = Box::new(self.single(own, levels.repeated())?);
        let (name, leaves) = (element.name.clone(), element.leaves.clone());
        let shape = Shape::List { element, repeats_at: levels.repetition + 1 };
        Ok(Field { name, leaves, defined_at: levels.definition, shape })
    }

    /// One value of the type, whether or not that is repeated.
    fn single(&mut self, own: &Type, levels: Levels) -> Result<Field, Notice> {
        let first = self.leaves.len();
        let shape = self.shape(own, levels)?;
        Ok(Field {
            name: own.name().to_owned(),
            leaves: first..self.leaves.len(),
            defined_at: levels.definition,
            shape,
        })
    }

    fn shape(&mut self, own: &Type, levels: Levels) -> Result<Shape, Notice> {
        let info = own.get_basic_info();
        if own.is_primitive() {
            self.leaves.push(
                Leaf::of(own).ok_or_else(|| unsupported(own, "has a type that Longshore does not know"))?,
            );
            return Ok(Shape::Leaf);
        }
        if let Some(LogicalType::Variant(_)) = info.logical_type_ref() {
            return Err(unsupported(own, "is a VARIANT"));
        }
        let (inner, repeats_at) = (levels.repeated(), levels.repetition + 1);
        let repeated = match own.get_fields() {
            [only] if is_repeated(only) => only,
            _ => return self.fields(own, levels).map(Shape::Struct),
        };
        let parts = if repeated.is_group() { repeated.get_fields() } else { &[] };
        Ok(match (info.converted_type(), parts) {
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [key, value]) => Shape::Map {
                entry: Box::new([self.field(key, inner)?, self.field(value, inner)?]),
                repeats_at,
            },
            (ConvertedType::LIST | ConvertedType::MAP, [element]) if !is_own_element(repeated, element) => {
                Shape::List { element: Box::new(self.field(element, inner)?), repeats_at }
            }
            (ConvertedType::LIST, _) => {
                Shape::List { element: Box::new(self.single(repeated, inner)?), repeats_at }
            }
            _ => Shape::Struct(self.fields(own, levels)?),
        })
    }
}

fn is_repeated(own: &Type) -> bool {
    own.get_basic_info().has_repetition() && own.get_basic_info().repetition() == Repetition::REPEATED
}

/// The format's rules for old writers, whose lists have no group between them and their elements.
fn is_own_element(repeated: &Type, only_field: &Type) -> bool {
    repeated.name() == "array" || repeated.name().ends_with("_tuple") || is_repeated(only_field)
}

fn unsupported(own: &Type, fault: &str) -> Notice {
    let message =
        format!("Parquet field {} {fault}. Leave it out, or write it as text or JSON.", shown(own.name()));
    Notice::new(Code::UnsupportedFile, message)
}
