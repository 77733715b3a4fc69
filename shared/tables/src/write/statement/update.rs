//! Updating the stored rows that a frame would change.

use model::cells::{Cell, Cells};
use sqlx::PgConnection;

use super::matching::{stored_row, table};
use super::places::{Places, key_and_scope};
use crate::journal::journaled;
use crate::range::{Range, needs_order};
use crate::sql;
use crate::write::frame::{Frame, Input, Outputs};
use crate::write::rules::{Rule, rule, set_list};

/// The columns to report as the update found them, and as it left them.
#[derive(Default)]
pub struct Asked {
    pub before: Vec<usize>,
    pub after: Vec<usize>,
}

/// Its cells go by `rows`.
#[derive(Default)]
pub struct Updated {
    /// The frame's rows that were written.
    pub rows: Vec<usize>,
    pub outputs: Vec<Cells>,
    pub before: Vec<(usize, Cells)>,
    pub after: Vec<(usize, Cells)>,
}

impl Updated {
    /// Which rows were missed does not matter where nothing is reported: any miss means another attempt.
    fn counted(picks: &[usize], count: usize) -> Self {
        Self { rows: picks.iter().copied().take(count).collect(), ..Self::default() }
    }
}

pub struct Update<'a> {
    pub frame: &'a Frame<'a>,
    pub picks: &'a [usize],
    pub places: &'a Places,
    /// What some columns hold in the versions that `places` name, by the frame's rows.
    pub stored: &'a [(usize, Cells)],
    pub are_locked: bool,
    pub asked: Asked,
}

impl Update<'_> {
    /// Passes over the rows that have left their places, unless they are locked: then one of this transaction's own
    /// triggers has moved them, and they are looked for again.
    ///
    /// None if what was asked takes more than `room` bytes. The caller must then roll back.
    pub async fn run(self, connection: &mut PgConnection, room: usize) -> sqlx::Result<Option<Updated>> {
        let (frame, range) = (self.frame, self.range());
        let Some(range) = range.as_ref().filter(|_| self.has_nothing_to_report()) else {
            return self.write(connection, self.picks, range, room).await;
        };
        let mut count = 0;
        for (range, picks) in range.split(&frame.node().table, &frame.columns[range.column], self.picks) {
            count +=
                self.write(connection, &picks, Some(range), room).await?.map_or(0, |part| part.rows.len());
        }
        Ok(Some(Updated::counted(self.picks, count)))
    }

    /// In one statement.
    async fn write(
        &self,
        connection: &mut PgConnection,
        picks: &[usize],
        range: Option<Range>,
        room: usize,
    ) -> sqlx::Result<Option<Updated>> {
        let Self { frame, asked, .. } = self;
        let mut input = Input::new(frame, picks);
        let (node, assignments) = (input.node, set_list(&mut input, &self.unchanged(picks)));
        if assignments.is_empty() {
            // The rows went before they could be compared.
            return Ok(Some(Updated::default()));
        }
        let (found, condition) = match range {
            Some(range) => {
                Range::prepare(connection).await?;
                let in_range = range.condition(&node.table, &input.value(range.column));
                (String::new(), format!("{in_range} AND {}", self.places.by_key(&mut input)))
            }
            None => self.matching(&mut input),
        };
        let outputs = Outputs::of(frame);
        let only_counts = found.is_empty() && self.has_nothing_to_report();
        let update = format!(
            "UPDATE {} t SET {assignments} FROM {} {found} WHERE {condition}",
            table(node),
            if only_counts { input.unnumbered_relation() } else { input.relation() },
        );
        if only_counts {
            return Ok(Some(Updated::counted(picks, input.statement.execute(connection, update).await?)));
        }
        let before = asked.before.iter().map(|column| format!(", f.old{column}"));
        let after = asked.after.iter().map(|&column| format!(", {}", journaled(&node.table.columns[column])));
        let sql = format!(
            "{update} RETURNING i.n{}{}",
            outputs.selected(),
            before.chain(after).collect::<String>()
        );
        let Some(columns) = input.statement.columns(connection, sql, room).await? else { return Ok(None) };
        let mut columns = columns.into_iter();
        let mut next = || columns.next().unwrap_or_default();
        Ok(Some(Updated {
            rows: sql::places(&next()).into_iter().map(|n| picks[n]).collect(),
            outputs: (0..outputs.len()).map(|_| next()).collect(),
            before: asked.before.iter().map(|&column| (column, next())).collect(),
            after: asked.after.iter().map(|&column| (column, next())).collect(),
        }))
    }

    /// Of the rows as it leaves them.
    fn has_nothing_to_report(&self) -> bool {
        self.asked.after.is_empty() && Outputs::of(self.frame).is_empty()
    }

    /// The columns in which every row holds its record's value already.
    fn unchanged(&self, picks: &[usize]) -> Vec<usize> {
        let is_unchanged = |(column, cells): &&(usize, Cells)| {
            let is_same = |&row: &usize| {
                cells.get(row) != Cell::Absent && cells.get(row).equals(self.frame.for_update(row, *column))
            };
            rule(self.frame.node(), *column) == Rule::Overwrite && picks.iter().all(is_same)
        };
        self.stored.iter().filter(is_unchanged).map(|(column, _)| *column).collect()
    }

    fn range(&self) -> Option<Range> {
        let (node, keys) = (self.frame.node(), |column: usize| Some(&*self.frame.columns[column]));
        let is_open = node.parent.is_none()
            && !self.are_locked
            && self.asked.before.is_empty()
            && !needs_order(&node.table);
        Range::of(&node.table, node.key_index().filter(|_| is_open)?, keys, self.picks)
    }

    /// The join of each row as `f`, if it must be read or looked for first, and the condition on `t`.
    fn matching(&self, input: &mut Input<'_>) -> (String, String) {
        let (node, condition) = (input.node, self.places.with_key(input));
        if !self.are_locked && self.asked.before.is_empty() {
            return (String::new(), condition);
        }
        let old = |&column: &usize| format!(", {} AS old{column}", journaled(&node.table.columns[column]));
        let selected =
            format!("SELECT {}{}", Places::SELECTED, self.asked.before.iter().map(old).collect::<String>());
        let moved = self.are_locked.then(|| format!("UNION ALL ({selected} {})", stored_row(input)));
        let found = format!(
            "CROSS JOIN LATERAL ({selected} FROM {} t WHERE {condition} {} LIMIT 1) f",
            table(node),
            moved.unwrap_or_default()
        );
        let mut proof = key_and_scope(input);
        if node.expression_index().is_some() && !node.table.partitioned {
            // Under a policy, the planner might otherwise work the expressions out for each pair of `t` and `i`.
            proof = format!("CASE WHEN t.ctid = f.tid THEN {proof} END");
        }
        // After a wait for another writer, the server would go on to that one's version, which `f` does not show.
        (
            found,
            format!(
                "t.ctid = f.tid AND t.tableoid = f.partition AND (t.xmin = f.version) IS TRUE AND {proof}"
            ),
        )
    }
}
