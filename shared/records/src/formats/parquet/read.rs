//! Handing a chunk's values to the stage. They mean what they would as JSON, but few need to be written as that.

use std::collections::HashMap;

use model::catalog::Kind;
use model::chunk::Chunk;
use model::layout::Parquet;
use model::options::Options;
use model::plan::Plan;
use model::reject::Code;

use super::value::{Value, write_string};
use crate::fields::{At, Matcher, Meaning, Stage};
use crate::formats::json::Walker;
use crate::value::{Given, text_of};

/// PostgreSQL counts from 2000.
const DAYS_TO_2000: i32 = 10_957;
const MICROS_TO_2000: i64 = DAYS_TO_2000 as i64 * 86_400_000_000;

/// For each field, the slots of the root that take all of it.
pub struct Direct(Vec<Vec<usize>>);

impl Direct {
    /// None if the plan looks inside a field, or two fields could fill one slot.
    pub fn of(layout: &Parquet, plan: &Plan) -> Option<Self> {
        let (matcher, mut taken) = (Matcher::nested(plan, 0), std::collections::HashSet::new());
        let slots = layout.fields.iter().map(|name| match matcher.meaning(name) {
            Meaning::Known { columns, child: None } => columns
                .iter()
                .map(|to| (to.pointer.is_empty() && taken.insert(to.column)).then_some(to.column))
                .collect(),
            Meaning::Known { .. } => None,
            // Unless those are ignored, the file has been refused.
            Meaning::Unknown(_) => Some(Vec::new()),
        });
        slots.collect::<Option<_>>().map(Self)
    }
}

pub fn read(layout: &Parquet, chunk: &Chunk, options: &Options, stage: &mut Stage<'_>) {
    let (direct, mut json, mut line) = (Direct::of(layout, stage.plan), String::new(), chunk.first_line);
    let is_utc = options.timezone.as_deref().is_none_or(|zone| zone == "UTC");
    let fields = direct.iter().flat_map(|Direct(slots)| slots).zip(&layout.fields);
    fields.filter(|(slots, _)| slots.is_empty()).for_each(|(_, name)| stage.note_dropped(0, name));
    let mut walker = Walker::new(options, stage);
    each_record(layout, chunk, |values| {
        let at = walker.stage.begin_record(line);
        line += 1;
        for (name, value) in layout.fields.iter().zip(values) {
            if let Value::Faulty { why, .. } = value {
                walker
                    .stage
                    .reject(at, Some(name), Code::InvalidValue, || format!("{why}. Correct the value."));
            }
        }
        json.clear();
        let Some(Direct(slots)) = &direct else {
            write_object(layout, values, &mut json);
            return walker.record(at, &json);
        };
        for (slots, &value) in slots.iter().zip(values) {
            for &slot in slots {
                if !(walker.stage.takes_as_is(slot) && put_as_is(walker.stage, at, slot, value, is_utc)) {
                    json.clear();
                    value.write_json(&mut json);
                    walker.stage.put(at, slot, Given::Json(&json));
                }
            }
        }
        walker.stage.end_record(at);
    });
}

/// False unless the value has the slot's own type. `zone_is_utc` is about the option `timezone`.
#[inline]
fn put_as_is(stage: &mut Stage<'_>, at: At, slot: usize, value: Value<'_>, zone_is_utc: bool) -> bool {
    match (value, stage.kind(0, slot)) {
        (Value::Text(""), _) => return false,
        (Value::Text(text), Kind::Text { .. }) => stage.put(at, slot, Given::Bare(text)),
        (Value::Json(json), _) => stage.put(at, slot, Given::Json(json)),
        (Value::Bool(value), Kind::Bool) => stage.put_staged(at, slot, &[value.into()]),
        (Value::Integer(number), Kind::Int8) => stage.put_staged(at, slot, &number.to_be_bytes()),
        (Value::Integer(number), Kind::Int4) if let Ok(number) = i32::try_from(number) => {
            stage.put_staged(at, slot, &number.to_be_bytes());
        }
        (Value::Float(number), Kind::Float4) if number.is_finite() => {
            stage.put_staged(at, slot, &number.to_be_bytes())
        }
        (Value::Double(number), Kind::Float8) if number.is_finite() => {
            stage.put_staged(at, slot, &number.to_be_bytes())
        }
        (Value::Date(days), Kind::Date) => {
            stage.put_staged(at, slot, &days.wrapping_sub(DAYS_TO_2000).to_be_bytes())
        }
        (
            Value::Timestamp { micros, is_utc },
            kind @ (Kind::Timestamp(None | Some(6)) | Kind::TimestampTz(None | Some(6))),
        ) if zone_is_utc || is_utc == matches!(kind, Kind::TimestampTz(_)) => {
            stage.put_staged(at, slot, &micros.wrapping_sub(MICROS_TO_2000).to_be_bytes());
        }
        _ => return false,
    }
    true
}

/// The same records as NDJSON, each on the line of its place in the file.
pub fn as_lines(layout: &Parquet, chunk: &Chunk) -> Chunk {
    let mut text = String::new();
    each_record(layout, chunk, |values| {
        write_object(layout, values, &mut text);
        text.push('\n');
    });
    Chunk { bytes: text.into_bytes(), ..*chunk }
}

/// By each record's index, its faulty fields and the text that stands for them. That would pass for a value.
pub fn faulty<'a>(layout: &'a Parquet, chunk: &Chunk) -> HashMap<u64, Vec<(&'a str, String)>> {
    let (mut all, mut index) = (HashMap::<_, Vec<_>>::new(), chunk.first_index);
    each_record(layout, chunk, |values| {
        for (name, value) in layout.fields.iter().zip(values) {
            if let Value::Faulty { json, .. } = value {
                all.entry(index)
                    .or_default()
                    .push((name.as_str(), text_of(json).unwrap_or_default().into_owned()));
            }
        }
        index += 1;
    });
    all
}

fn write_object(layout: &Parquet, values: &[Value<'_>], out: &mut String) {
    for (place, (name, value)) in layout.fields.iter().zip(values).enumerate() {
        out.push(if place == 0 { '{' } else { ',' });
        write_string(out, name);
        out.push(':');
        value.write_json(out);
    }
    out.push('}');
}

/// Bytes that no cutter wrote give no record.
fn each_record<'a>(layout: &Parquet, chunk: &'a Chunk, mut visit: impl FnMut(&[Value<'a>])) {
    let (mut rest, mut values) = (&chunk.bytes[..], Vec::with_capacity(layout.fields.len()));
    while let Ok((value, after)) = postcard::take_from_bytes(rest) {
        rest = after;
        values.push(value);
        if values.len() == layout.fields.len() {
            visit(&values);
            values.clear();
        }
    }
}
