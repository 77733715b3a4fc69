//! Where stored rows were found, and the conditions under which a later statement may go back to them.
//!
//! An address names a slot, which another row may have taken by the next statement. So it is only ever a hint: it
//! gives the planner its one plan, and the rest of the condition proves that the row is the one meant.

use model::cells::{Cell, Cells};
use sqlx::postgres::PgRow;

use super::matching::{has_key, has_scope, predicate};
use crate::sql::{self, Wire, all_of};
use crate::write::frame::Input;

/// By a frame's rows.
#[derive(Default)]
pub struct Places {
    pub tids: Cells,
    pub partitions: Cells,
    /// Each row's `xmin`. It stands in for a key where none tells rows apart: for a child that is matched by its
    /// position or is absent from the file, and for the parent that children are linked to. It also proves that a verdict
    /// still holds, under a rule that looks at the stored row, and that values read for the journal do. Any other flat import needs none.
    pub versions: Cells,
}

impl Places {
    /// Of the stored row `t`, for a select list.
    pub const SELECTED: &str = "t.ctid AS tid, t.tableoid AS partition, t.xmin AS version";
    /// Those, over rows `s`.
    pub const AGGREGATED: &str = "array_agg(s.tid), array_agg(s.partition), array_agg(s.version)";

    pub fn read(result: &PgRow, first: usize) -> sqlx::Result<Self> {
        let column = |n| sql::cells(result, first + n);
        Ok(Self { tids: column(0)?, partitions: column(1)?, versions: column(2)? })
    }

    pub fn get(&self, row: usize) -> [Cell<'_>; 3] {
        [&self.tids, &self.partitions, &self.versions].map(|cells| cells.get(row))
    }

    #[inline]
    pub fn put(&mut self, row: usize, [tid, partition, version]: [Cell<'_>; 3]) {
        self.tids.put(row, tid);
        self.partitions.put(row, partition);
        if version != Cell::Absent {
            self.versions.put(row, version);
        }
    }

    /// That `t` is the row found for `i`, and still has its key and scope.
    pub fn with_key(&self, input: &mut Input<'_>) -> String {
        let address = self.with_version(input, Vec::new());
        format!("{address} AND {}", key_and_scope(input))
    }

    /// That `t` is the very version that was found, and in the scope of `i`, which has no key.
    pub fn in_scope(&self, input: &mut Input<'_>) -> String {
        let scope = scope(input);
        self.with_version(input, scope)
    }

    /// That `t`, which is joined by its unique key, is the row found for `i`, and still has its scope.
    pub fn by_key(&self, input: &mut Input<'_>) -> String {
        let (partition, scope) = (self.partition(input), scope(input));
        unindexed(
            [format!("t.tableoid = {partition}")]
                .into_iter()
                .chain(scope)
                .chain(self.version(input))
                .collect(),
        )
    }

    fn with_version(&self, input: &mut Input<'_>, mut proof: Vec<String>) -> String {
        let (tid, partition) = (input.array("tid".to_owned(), Wire::TID, &self.tids), self.partition(input));
        proof.extend(self.version(input));
        format!("t.ctid = {tid} AND t.tableoid = {partition} AND {}", unindexed(proof))
    }

    fn partition(&self, input: &mut Input<'_>) -> String {
        input.number("partition", Wire::OID, &self.partitions)
    }

    fn version(&self, input: &mut Input<'_>) -> Option<String> {
        (!self.versions.is_empty())
            .then(|| format!("t.xmin = {}", input.number("version", Wire::XID, &self.versions)))
    }
}

/// That `t` has the key and the scope of `i`, for a statement that reaches `t` by its address.
pub fn key_and_scope(input: &mut Input<'_>) -> String {
    let (node, mut conditions) = (input.node, scope(input));
    conditions.extend(has_key(input));
    // The key holds the partition's columns, so that only one partition is searched.
    if node.table.partitioned && !node.matching.columns().is_empty() {
        all_of(conditions)
    } else {
        unindexed(conditions)
    }
}

fn scope(input: &mut Input<'_>) -> Vec<String> {
    let mut conditions = has_scope(input);
    // A predicate's names are bare, and here `i` has columns too.
    conditions
        .extend(predicate(input.node).map(|predicate| format!("(SELECT {predicate} FROM (SELECT t.*) t)")));
    conditions
}

/// In a form that no index can serve, and that no join can be made on.
fn unindexed(conditions: Vec<String>) -> String {
    format!("({}) IS TRUE", all_of(conditions))
}
