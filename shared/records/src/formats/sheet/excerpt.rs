//! A sheet's first rows as text, and which of its fields fill nothing.

use model::chunk::Chunk;
use model::layout::Sheet;
use model::plan::Plan;

use super::dialect::{Dialect, Unquoter};
use super::{returned, syntax};
use crate::excerpt::Excerpt;
use crate::fields::Stage;

pub fn excerpt<D: Dialect>(sheet: &Sheet, sample: &Chunk, plan: &Plan) -> Excerpt {
    let (mut sheet, mut excerpt, mut unquoter) = (sheet.clone(), Excerpt::default(), Unquoter::<D>::new());
    if !sheet.is_partial {
        returned::recognise(&mut sheet, plan);
    }
    let place = |(field, name): (usize, &String)| {
        sheet.added_fields().all(|added| added != field).then(|| excerpt.add_field(name))
    };
    let places: Vec<_> = sheet.header.iter().enumerate().map(place).collect();
    for row in syntax::rows(sample, sheet.delimiter) {
        excerpt.begin_row(row.line);
        for (field, place) in syntax::fields(row.text, sheet.delimiter).zip(&places) {
            place.iter().for_each(|&place| excerpt.put(place, unquoter.text(field)));
        }
    }
    excerpt.finish()
}

/// One with no name counts only if the chunk has a value in it.
pub fn note_dropped(sheet: &Sheet, chunk: &Chunk, stage: &mut Stage<'_>) {
    let mut is_dropped = vec![true; sheet.header.len()];
    let drawn = sheet
        .nodes
        .iter()
        .flat_map(|draw| draw.bindings.iter().map(|binding| &binding.field).chain(&draw.group_by));
    drawn
        .chain(&sheet.must_be_empty)
        .copied()
        .chain(sheet.added_fields())
        .for_each(|field| is_dropped[field] = false);
    let is_nameless = |field: usize| is_dropped.get(field) == Some(&true) && sheet.header[field].is_empty();
    let mut has_value = vec![false; sheet.header.len()];
    if (0..sheet.header.len()).any(is_nameless) {
        let fields = syntax::rows(chunk, sheet.delimiter)
            .flat_map(|row| syntax::fields(row.text, sheet.delimiter).enumerate());
        fields
            .filter(|&(field, text)| is_nameless(field) && !syntax::is_empty(text))
            .for_each(|(field, _)| has_value[field] = true);
    }
    for (field, name) in sheet.header.iter().enumerate().filter(|(field, _)| is_dropped[*field]) {
        match name.as_str() {
            "" if has_value[field] => stage.note_dropped(0, &format!("(field {})", field + 1)),
            "" => {}
            name => stage.note_dropped(0, name),
        }
    }
}
