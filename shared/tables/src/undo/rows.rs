//! Some rows of a part, and the SQL that compares their stored rows `t` with what the journal has.

use model::catalog::Column;
use model::cells::Cells;
use model::journal::{Action, Part, Shape, Values};

use super::conflict::Spot;
use super::surroundings::Surroundings;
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
    pub fn spot(&self, row: usize) -> Spot {
        Spot { step: self.step, part: self.place, row }
    }

    pub fn record(&self, row: usize) -> usize {
        self.part.records[row] as usize
    }

    pub fn column(&self, values: &Values) -> &'a Column {
        &self.shape.table.columns[values.column]
    }

    /// With the values that the rows had last.
    pub fn given<'s>(&'s self, statement: &'s mut Statement) -> Given<'s> {
        let last = self.part.columns.iter().map(|values| (values.column, self.last(values)));
        Given::new(statement, self.shape, &self.picks, last)
    }

    fn last(&self, values: &'a Values) -> &'a Cells {
        if self.part.action == Action::Delete { &values.old } else { &values.new }
    }

    /// The cells of a column that must still be as the import left them are those that these have.
    fn compared(&self, values: &'a Values) -> Option<&'a Cells> {
        match self.part.action {
            _ if self.shape.scope.contains(&values.column) => Some(self.last(values)),
            _ if values.is_incidental => None,
            Action::Insert | Action::Delete => Some(self.last(values)),
            Action::Update | Action::Mark | Action::Keep => Some(&values.old),
        }
    }

    /// For each compared column, that `t` no longer holds what the import left.
    pub fn differences(&self, given: &mut Given<'_>) -> Vec<(usize, String)> {
        let difference = |values: &'a Values| {
            let compared = given.presence("compared", values.column, self.compared(values)?);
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
            let unchanged = if self.shape.scope.contains(&values.column) {
                self.differs(given, values)
            } else {
                "false".to_owned()
            };
            let changed = given.presence("old", values.column, &values.old);
            let old = || {
                differs(&stored(column), &given.other("old", values.column, &values.old), &column.value_type)
            };
            changed.choose(old, &unchanged).unwrap_or(unchanged)
        };
        self.part.columns.iter().filter(|values| !values.is_incidental).map(difference).collect()
    }
}
