//! Some rows of a part, and the SQL that compares their stored rows `t` with what the journal has.

use model::catalog::Column;
use model::cells::{Cell, Cells};
use model::journal::{Action, Part, Shape, Values};

use super::conflict::{Cause, Conflict, Spot};
use super::surroundings::{Reference, Surroundings};
use crate::journal::Given;
use crate::sql::{Statement, differs, stored};

pub struct Rows<'a> {
    pub step: usize,
    /// The part's place in its step.
    pub place: usize,
    pub part: &'a Part,
    pub shape: &'a Shape,
    pub surroundings: &'a Surroundings<'a>,
    /// The last first.
    pub picks: Vec<usize>,
}

impl<'a> Rows<'a> {
    pub fn conflict(&self, row: usize, cause: Cause) -> Conflict {
        Conflict {
            record: self.record(row),
            row: Some(Spot { step: self.step, part: self.place, row }),
            cause,
        }
    }

    pub fn record(&self, row: usize) -> usize {
        self.part.records[row] as usize
    }

    pub fn column(&self, values: &Values) -> &'a Column {
        &self.shape.table.columns[values.column]
    }

    /// The references by which taking a pick back could harm another row.
    pub fn references(&self) -> Vec<&'a Reference<'a>> {
        let all = self.surroundings.references.iter();
        all.filter(|reference| self.picks.iter().any(|&row| self.would_harm(row, reference))).collect()
    }

    /// Whether a row that refers to this one would lose it. One that follows it to its old value does not.
    pub fn would_harm(&self, row: usize, reference: &Reference<'_>) -> bool {
        let table = &self.shape.table;
        let is_generated =
            |name: &String| table.position(name).is_some_and(|column| table.columns[column].generated);
        let clears = |values: &Values| {
            let name = &self.column(values).name;
            values.is_changed(row)
                && self.surroundings.access.followed.clears_others(name, values.old.get(row) == Cell::Null)
                && reference.referrer.referenced.iter().any(|own| own == name || is_generated(own))
        };
        match self.part.action {
            Action::Insert => true,
            Action::Update | Action::Mark => {
                reference.referrer.acts_on_update && self.part.columns.iter().any(clears)
            }
            Action::Delete | Action::Keep => false,
        }
    }

    /// With the values that the rows had last.
    pub fn given<'s>(&'s self, statement: &'s mut Statement) -> Given<'s> {
        let last = self.part.columns.iter().map(|values| (values.column, self.last(values)));
        Given::new(statement, self.shape, &self.picks, last)
    }

    fn last(&self, values: &'a Values) -> &'a Cells {
        if self.part.action == Action::Delete { &values.old } else { &values.new }
    }

    /// Whether the column is of the key or the scope. An id alone proves no row, as it can be given out again.
    fn is_proof(&self, values: &Values) -> bool {
        self.shape.key.contains(&values.column) || self.shape.scope.contains(&values.column)
    }

    /// Whether the cell must still be as the import left it.
    fn is_compared(&self, values: &'a Values, row: usize) -> bool {
        let written = match self.part.action {
            _ if self.is_proof(values) => self.last(values),
            _ if values.is_incidental(row) => return false,
            Action::Insert | Action::Delete => self.last(values),
            Action::Update | Action::Mark | Action::Keep => &values.old,
        };
        written.get(row) != Cell::Absent
    }

    /// For each compared column, that `t` no longer holds what the import left.
    pub fn differences(&self, given: &mut Given<'_>) -> Vec<(usize, String)> {
        let difference = |values: &'a Values| {
            let compared = given.presence("compared", values.column, |row| self.is_compared(values, row));
            Some((values.column, compared.choose(|| self.differs(given, values), "false")?))
        };
        self.part.columns.iter().filter_map(difference).collect()
    }

    /// That `t` does not hold what the column had last.
    pub fn differs(&self, given: &mut Given<'_>, values: &Values) -> String {
        let column = self.column(values);
        differs(&stored(column), &given.value(values.column), &column.value_type)
    }

    /// For each compared column of an update, that `t` does not hold what it did before the import.
    pub fn differences_from_old(&self, given: &mut Given<'_>) -> Vec<String> {
        let difference = |values: &'a Values| {
            let column = self.column(values);
            let unchanged =
                if self.is_proof(values) { self.differs(given, values) } else { "false".to_owned() };
            let changed = given.presence("meant", values.column, |row| values.is_meant(row));
            let old = || {
                differs(&stored(column), &given.other("old", values.column, &values.old), &column.value_type)
            };
            changed.choose(old, &unchanged).unwrap_or(unchanged)
        };
        self.part.columns.iter().map(difference).collect()
    }
}
