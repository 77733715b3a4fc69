//! Which rows of a page are shown, in what order, and with which cells.

use model::catalog::Name;
use model::cells::Cell;
use model::changes::ChangeAction;
use model::journal::{Action, Page, Part, Values};

use super::filter::Filter;

/// One changed row of a page.
pub struct Row {
    step: usize,
    part: usize,
    /// Its place in the part.
    pub at: usize,
    pub action: ChangeAction,
    pub line: Option<u64>,
    pub file: Option<u32>,
}

impl Row {
    pub fn part<'a>(&self, page: &'a Page) -> &'a Part {
        &page.steps[self.step].parts[self.part]
    }
}

/// A row's old and new cell in one column. One that is not shown is absent.
pub fn shown(action: Action, values: &Values, at: usize) -> [Cell<'_>; 2] {
    let (old, new) = (values.old.get(at), values.new.get(at));
    match action {
        Action::Insert => [Cell::Absent, new],
        Action::Delete => [old, Cell::Absent],
        Action::Update | Action::Mark if old != Cell::Absent => [old, new],
        Action::Mark => [new, Cell::Absent],
        Action::Update | Action::Keep => [Cell::Absent; 2],
    }
}

/// Each record's rows together, in the order of their lines, and those with no line last.
///
/// `filled` has the tables that records fill, the root first.
pub fn select(page: &Page, filter: &Filter, filled: &[Name]) -> Vec<Row> {
    let mut rows = Vec::new();
    let steps = page.steps.iter().enumerate();
    let parts = steps.flat_map(|(step, own)| own.parts.iter().enumerate().map(move |part| (step, part)));
    for (step, (place, part)) in parts {
        let table = &page.shapes[part.shape].table;
        let Some(action) = ChangeAction::of(part.action) else { continue };
        // None with no filter, and some none if the part lacks the column.
        let column = filter.column.as_ref().map(|name| part.values(table.position(name)?));
        if filter.action.is_some_and(|wanted| wanted != action)
            || filter.tables.as_ref().is_some_and(|wanted| !wanted.contains(&table.name))
            || matches!(column, Some(None))
        {
            continue;
        }
        let node = filled.iter().position(|name| *name == table.name);
        let is_named = node.is_some() && action != ChangeAction::Delete;
        for (at, &record) in part.records.iter().enumerate() {
            let (file, line) = (page.records[record as usize].file(), page.records[record as usize].line());
            if filter.file.is_none_or(|wanted| Some(wanted) == file)
                && column.flatten().is_none_or(|values| shown(part.action, values, at) != [Cell::Absent; 2])
            {
                let order = (file, line.unwrap_or(u64::MAX), record, node.unwrap_or(usize::MAX));
                rows.push((
                    order,
                    Row { step, part: place, at, action, line: line.filter(|_| is_named), file },
                ));
            }
        }
    }
    rows.sort_by_key(|(order, _)| *order);
    rows.into_iter().map(|(_, row)| row).collect()
}
