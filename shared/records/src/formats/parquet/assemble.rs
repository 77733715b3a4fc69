//! Putting a record together from the columns' values, by their levels.

use model::Notice;
use model::layout::LeafUse;

use super::column::Column;
use super::fault::damaged;
use super::leaf::Leaf;
use super::schema::{Field, Shape};
use super::value::{Value, write_string};

pub struct Assembler<'a> {
    pub columns: &'a mut [Column],
    pub leaves: &'a [Leaf],
    pub uses: &'a [LeafUse],
    /// A nested value is cut short past this size, which puts its record past the limit.
    pub most_bytes: usize,
    /// For a leaf's value.
    pub text: String,
    /// The first fault within the present field.
    pub fault: Option<String>,
}

impl Assembler<'_> {
    /// Appends a field of the record itself. `json` is only a buffer.
    #[inline]
    pub fn append(&mut self, field: &Field, json: &mut String, out: &mut Vec<u8>) -> Result<(), Notice> {
        let value = if let Shape::Leaf = field.shape {
            self.leaf(field)?
        } else {
            json.clear();
            self.fault = None;
            self.write(field, json)?;
            self.fault.as_deref().map_or(Value::Json(json), |why| Value::Faulty { json, why })
        };
        postcard::to_io(&value, out).map(drop).map_err(damaged)
    }

    #[inline]
    fn leaf(&mut self, field: &Field) -> Result<Value<'_>, Notice> {
        let place = field.leaves.start;
        let column = &mut self.columns[place];
        if column.definition() < field.defined_at {
            column.pass();
            return Ok(Value::Null);
        }
        let stored = column.take().ok_or_else(|| damaged("a column lacks some of its values"))?;
        Ok(self.leaves[place].value(stored, self.uses[place], &mut self.text))
    }

    fn write(&mut self, field: &Field, out: &mut String) -> Result<(), Notice> {
        match &field.shape {
            Shape::Leaf => {
                let value = self.leaf(field)?;
                value.write_json(out);
                if let Value::Faulty { why, .. } = value {
                    let why = why.to_owned();
                    self.fault.get_or_insert(why);
                }
            }
            _ if self.columns[field.leaves.start].definition() < field.defined_at => {
                self.pass(field);
                out.push_str("null");
            }
            Shape::Struct(fields) => {
                for (place, field) in fields.iter().enumerate() {
                    out.push(if place == 0 { '{' } else { ',' });
                    write_string(out, &field.name);
                    out.push(':');
                    self.write(field, out)?;
                }
                out.push('}');
            }
            Shape::List { element, repeats_at } => {
                self.repeat(field, *repeats_at, ['[', ']'], out, |this, out| this.write(element, out))?;
            }
            Shape::Map { entry, repeats_at } => {
                self.repeat(field, *repeats_at, ['{', '}'], out, |this, out| this.entry(entry, out))?;
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        field: &Field,
        repeats_at: i16,
        [open, close]: [char; 2],
        out: &mut String,
        each: impl Fn(&mut Self, &mut String) -> Result<(), Notice>,
    ) -> Result<(), Notice> {
        let first = field.leaves.start;
        out.push(open);
        if self.columns[first].definition() == field.defined_at {
            self.pass(field);
        } else {
            each(self, out)?;
            while self.columns[first].repetition() >= repeats_at && out.len() <= self.most_bytes {
                out.push(',');
                each(self, out)?;
            }
        }
        out.push(close);
        Ok(())
    }

    /// A key that is no string is written as one.
    fn entry(&mut self, [key, value]: &[Field; 2], out: &mut String) -> Result<(), Notice> {
        let start = out.len();
        self.write(key, out)?;
        if !out[start..].starts_with('"') {
            let key = out.split_off(start);
            write_string(out, &key);
        }
        out.push(':');
        self.write(value, out)
    }

    fn pass(&mut self, field: &Field) {
        self.columns[field.leaves.clone()].iter_mut().for_each(Column::pass);
    }
}
