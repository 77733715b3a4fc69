//! `group_by`: consecutive rows with equal values belong together.

use model::chunk::Chunk;
use model::layout::{Draw, GroupRule, Sheet};
use model::options::Options;
use model::plan::Plan;

use super::dialect::{Dialect, Unquoter};
use super::{marks, syntax};
use crate::cut::Piece;
use crate::fields::slots::is_for_expressions;
use crate::repair::escape::unescape;
use crate::value::trims;

/// What `trim`, `values` and `default` make of the fields that group rows, so that rows are grouped as they are keyed.
pub fn rules(plan: &Plan, nodes: &[Draw], options: &Options) -> Vec<GroupRule> {
    let rule = |place: usize, field: usize| {
        let (node, mut rule) = (&plan.nodes[place], GroupRule { field, ..GroupRule::default() });
        let mut slots =
            nodes[place].bindings.iter().filter(|binding| binding.field == field).map(|b| b.column);
        let slot = slots.find(|&slot| !is_for_expressions(node, slot));
        let Some((slot, own)) = slot.and_then(|slot| Some((slot, node.field(slot)?))) else {
            return (options.trim == Some(true)).then_some(GroupRule { trims: true, ..rule });
        };
        (rule.trims, rule.values) =
            (trims(own, &plan.staged_type(place, slot).kind, options), own.values.clone());
        if let Some(default) = &own.default {
            rule.values.entry(String::new()).or_default();
            rule.values.values_mut().filter(|text| text.is_empty()).for_each(|text| text.clone_from(default));
        }
        (own.trim.or(options.trim) == Some(true) || !rule.values.is_empty()).then_some(rule)
    };
    let fields =
        nodes.iter().enumerate().flat_map(|(place, draw)| draw.group_by.iter().map(move |&f| (place, f)));
    fields.filter_map(|(place, field)| rule(place, field)).collect()
}

/// A row with a delimiter too many or too few has its values either where the header says or shifted. It
/// belongs with its neighbours under either reading, or it would split their group in two.
pub struct Grouper<D> {
    sheet: Sheet,
    fields: Vec<usize>,
    unquoter: Unquoter<D>,
    /// The group's values under each reading. Empty where a reading does not apply.
    group: [Vec<u8>; 2],
    row: [Vec<u8>; 2],
    /// In a sheet of rejects, the place that the group's last row had in the original.
    index: Option<u64>,
}

impl<D: Dialect> Grouper<D> {
    /// `fields` rise. `None` where each row stands alone.
    pub fn new(sheet: &Sheet, fields: &[usize]) -> Option<Self> {
        (!fields.is_empty()).then(|| Self {
            sheet: sheet.clone(),
            fields: fields.to_vec(),
            unquoter: Unquoter::new(),
            group: Default::default(),
            row: Default::default(),
            index: None,
        })
    }

    /// Whether a row belongs with those before it. Showing the same row again changes nothing.
    pub fn continues(&mut self, row: &str) -> bool {
        let fields = syntax::fields(row, self.sheet.delimiter);
        let (count, last) = fields.fold((0, ""), |(count, _), field| (count + 1, field));
        self.read(0, row, 0);
        self.row[1].clear();
        if !D::fits(&self.sheet, count, Some(last)) {
            self.read(1, row, count as isize - self.sheet.row_width() as isize);
        }
        let is_shared = |values: &Vec<u8>| !values.is_empty() && self.row.contains(values);
        // Records that lay apart stay apart, though those between them were not rejected.
        let index = marks::index::<D>(&self.sheet, row).filter(|_| self.fields == self.sheet.group_by());
        let was_near = self.index.zip(index).is_none_or(|(last, next)| last.abs_diff(next) <= 1);
        let continues = was_near && self.group.iter().any(is_shared);
        self.index = index.or(self.index.filter(|_| continues));
        if continues {
            self.group.iter_mut().filter(|values| !is_shared(values)).for_each(Vec::clear);
        } else {
            std::mem::swap(&mut self.group, &mut self.row);
        }
        continues
    }

    fn read(&mut self, reading: usize, row: &str, shift: isize) {
        let values = &mut self.row[reading];
        values.clear();
        let (mut fields, mut passed) = (syntax::fields(row, self.sheet.delimiter), 0);
        for &field in &self.fields {
            let Some(place) = field.checked_add_signed(shift) else { continue };
            let text = self.unquoter.text(fields.nth(place - passed).unwrap_or_default());
            match self.sheet.group_rules.iter().find(|rule| rule.field == field) {
                None => values.extend_from_slice(text.trim_ascii().as_bytes()),
                Some(rule) => {
                    let text = if self.sheet.reject_fields.is_some() { unescape(text) } else { text.into() };
                    values.extend_from_slice(rule.apply(&text).trim_ascii().as_bytes());
                }
            }
            // No text holds this byte.
            values.push(0xff);
            passed = place + 1;
        }
    }
}

/// Shows each record of a chunk as its rows, of which it has at least one, for as long as `visit` asks for more.
pub fn each_record<'a, D: Dialect>(
    chunk: &'a Chunk,
    sheet: &Sheet,
    mut visit: impl FnMut(&[Piece<'a>]) -> bool,
) {
    let (mut grouper, mut rows) = (Grouper::<D>::new(sheet, sheet.group_by()), Vec::new());
    let mut rest = syntax::rows(chunk, sheet.delimiter).peekable();
    while let Some(first) = rest.next() {
        rows.clear();
        rows.push(first);
        if let Some(grouper) = &mut grouper {
            grouper.continues(first.text);
            rows.extend(std::iter::from_fn(|| rest.next_if(|row| grouper.continues(row.text))));
        }
        if !visit(&rows) {
            break;
        }
    }
}

/// What `show` makes of the record at each of these indexes, which rise. One that the chunk lacks has no rows.
pub fn pick<D: Dialect, T>(
    chunk: &Chunk,
    sheet: &Sheet,
    indexes: &[u64],
    show: impl Fn(&[Piece<'_>], u64) -> T,
) -> Vec<T> {
    let (mut shown, mut index) = (Vec::new(), chunk.first_index);
    each_record::<D>(chunk, sheet, |rows| {
        shown.extend(indexes.binary_search(&index).is_ok().then(|| show(rows, index)));
        index += 1;
        shown.len() < indexes.len()
    });
    shown.extend(indexes[shown.len()..].iter().map(|&index| show(&[], index)));
    shown
}
