//! The quick way to find stored rows by an integer key: copy them out, and compare them here.
//!
//! The server spends a fraction of what it would on unpacking every value and probing row by row.

use futures::TryStreamExt;
use model::cells::{Cell, Cells};
use model::plan::Node;
use sqlx::PgConnection;
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use super::bytes::Judge;
use super::copy::SIGNATURE;
use super::found::Found;
use super::matching::{predicate, table};
use super::places::Places;
use crate::journal::{self, ROOM};
use crate::range::{by_key, is_dense};
use crate::sql::{all_of, integer};
use crate::write::frame::{Frame, Outputs, stored};
use crate::write::rules::{Verdict, compared, is_conditional};

const SAMPLE: usize = 40;

/// The key's column, if this way is open. COPY takes no parameters, so only numbers may go into its query.
pub fn key_column(node: &Node) -> Option<usize> {
    let &[key] = node.matching.columns() else { return None };
    // A policy can fail while the COPY is planned, which would cost the session.
    let is_plain = !node.table.has_rules_or_policies && !node.fills.iter().any(|fill| fill.is_scope());
    (node.table.columns[key].value_type.kind.is_integer() && is_plain && node.expression_index().is_none())
        .then_some(key)
}

/// The verdict is unknown for the rows that only the server can judge.
///
/// Where many rows differ, it keeps what they hold in the `journaled` columns, which spares their update a second read.
pub async fn fetch(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    key: usize,
    journaled: &[usize],
) -> sqlx::Result<Found> {
    let wanted = by_key(&frame.columns[key], picks);
    let node = frame.node();
    let given = compared(node).into_iter().filter(|&c| node.newer != Some(c) && !frame.columns[c].is_empty());
    // A version comes first: it is read anyway, and is the likeliest to tell.
    let columns = node.newer.into_iter().chain(given).chain(node.soft_delete());
    let compared = columns.map(|column| Judge::of(frame, column)).collect();
    let mut fetch =
        Fetch { frame, key, compared, otherwise: Verdict::Same, kept: Vec::new(), is_sample: true };
    if wanted.len() > SAMPLE * SAMPLE && (fetch.compared.len() > 1 || !journaled.is_empty()) {
        let sample: Vec<_> = wanted.iter().copied().step_by(wanted.len() / SAMPLE).collect();
        let found = fetch.matches(connection, &sample).await?;
        let always_differs = |&differing: &usize| differing > SAMPLE / 4 && differing == found.rows.len();
        if !journaled.is_empty() && found.differing.iter().any(|&differing| differing > SAMPLE / 8) {
            fetch.kept = journaled.to_vec();
        } else if let Some(telling) = found.differing.iter().position(always_differs) {
            // One column differs in nearly every row, so the others need not be read to know that a row has changed.
            let telling = fetch.compared[telling].column;
            fetch.compared.retain(|judge| judge.column == telling || judge.can_overrule());
            fetch.otherwise = Verdict::Unknown;
        }
    }
    fetch.is_sample = false;
    Ok(fetch.matches(connection, &wanted).await?.in_frame_order())
}

struct Fetch<'a> {
    frame: &'a Frame<'a>,
    key: usize,
    compared: Vec<Judge<'a>>,
    /// For a row that is the same in those columns.
    otherwise: Verdict,
    /// The columns to keep of the rows that may differ.
    kept: Vec<usize>,
    /// Every column is compared, even in a row that is known to differ.
    is_sample: bool,
}

impl Fetch<'_> {
    /// `wanted` has each key with its row, in rising order.
    async fn matches(&self, connection: &mut PgConnection, wanted: &[(i64, usize)]) -> sqlx::Result<Matches> {
        let (node, outputs) = (self.frame.node(), Outputs::of(self.frame));
        let mut matches = Matches {
            outputs: vec![Cells::default(); outputs.len()],
            differing: vec![0; self.compared.len()],
            stored: self
                .kept
                .iter()
                .map(|&column| (column, Cells::like(&self.frame.columns[column])))
                .collect(),
            ..Matches::default()
        };
        let Some(chosen) = chosen(wanted, node.table.partitioned) else { return Ok(matches) };
        let mut columns: Vec<_> = self.compared.iter().map(|judge| judge.column).collect();
        columns.extend(
            self.kept
                .iter()
                .filter(|&&c| c != self.key && self.compared.iter().all(|judge| judge.column != c)),
        );
        // The key comes last among a row's cells.
        let place_of =
            |kept: &usize| columns.iter().position(|column| column == kept).unwrap_or(columns.len());
        let kept: Vec<_> = self.kept.iter().map(place_of).collect();
        let value = |&column: &usize| format!(", {}", journal::journaled(&node.table.columns[column]));
        let has_versions = self.frame.writer.plan.nodes.len() > 1 || is_conditional(node) || !kept.is_empty();
        let version = if has_versions { ", t.xmin" } else { "" };
        let sql = format!(
            "COPY (SELECT {0}, t.ctid, t.tableoid{version}{1}{2} FROM {3} t WHERE {4} ORDER BY {0}) TO STDOUT (FORMAT binary)",
            stored(node, self.key),
            columns.iter().map(value).collect::<String>(),
            outputs.selected(),
            table(node),
            all_of(predicate(node).into_iter().chain([format!("{} {chosen}", stored(node, self.key))])),
        );
        let mut wanted = wanted.iter().copied().peekable();
        let mut messages = 'started: {
            // sqlx would otherwise enter the current span for each row.
            let error = match connection.copy_out_raw(&sql).with_subscriber(NoSubscriber::new()).await {
                Ok(messages) => break 'started messages,
                Err(error) => error,
            };
            end_session(connection).await;
            return Err(error);
        };
        let mut spare = Vec::new();
        // The protocol sends one row in each message.
        while let Some(message) = messages.try_next().await? {
            let mut fields = fields(message.strip_prefix(SIGNATURE).unwrap_or(&message));
            let key_cell = fields.next().unwrap_or(Cell::Null);
            let Some(stored_key) = integer(key_cell) else { continue };
            while wanted.next_if(|&(key, _)| key < stored_key).is_some() {}
            let Some((_, row)) = wanted.next_if(|&(key, _)| key == stored_key) else { continue };
            let mut field = || fields.next().unwrap_or(Cell::Null);
            let place = [field(), field(), if has_versions { field() } else { Cell::Absent }];
            matches.places.put(matches.rows.len(), place);
            let mut worst = self.otherwise;
            let mut cells = spare;
            cells.extend(fields.by_ref().take(columns.len()).chain([key_cell]));
            for ((judge, differing), &old) in self.compared.iter().zip(&mut matches.differing).zip(&cells) {
                if worst >= Verdict::Differs && !self.is_sample && !judge.can_overrule() {
                    continue;
                }
                let verdict = judge.verdict(old, row);
                *differing += usize::from(verdict >= Verdict::Differs);
                worst = worst.max(verdict);
            }
            if worst != Verdict::Same {
                matches.keep(kept.iter().map(|&place| cells.get(place).copied().unwrap_or(Cell::Null)));
            }
            matches.rows.push((row, worst, matches.rows.len()));
            matches.outputs.iter_mut().zip(fields).for_each(|(outputs, cell)| outputs.push(cell));
            spare = emptied(cells);
        }
        Ok(matches)
    }
}

/// The same memory, for the cells of another message.
fn emptied<'a>(mut cells: Vec<Cell<'_>>) -> Vec<Cell<'a>> {
    cells.clear();
    cells.into_iter().map(|_| Cell::Absent).collect()
}

/// When a COPY fails to start, sqlx leaves a message unread, and would from then on take each answer for the next
/// statement's. Such a connection must not go back to the pool.
async fn end_session(connection: &mut PgConnection) {
    let _ =
        sqlx::raw_sql("ROLLBACK; SELECT pg_terminate_backend(pg_backend_pid())").execute(connection).await;
}

/// What follows the key in a condition that takes in all these keys.
fn chosen(wanted: &[(i64, usize)], is_partitioned: bool) -> Option<String> {
    let (low, high) = (wanted.first()?.0, wanted.last()?.0);
    Some(if is_dense(low, high, wanted.len()) {
        format!("BETWEEN '{low}'::int8 AND '{high}'::int8")
    } else {
        let keys: Vec<_> = wanted.iter().map(|(key, _)| key.to_string()).collect();
        let keys = format!("'{{{}}}'::int8[]", keys.join(","));
        // The planner weighs each key that it can see, which pays only if it can leave partitions out.
        if is_partitioned { format!("= ANY ({keys})") } else { format!("= ANY ((SELECT {keys})::int8[])") }
    })
}

/// The fields of one row of a binary COPY, after their count.
fn fields(row: &[u8]) -> impl Iterator<Item = Cell<'_>> {
    let mut rest = row.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let length = usize::try_from(i32::from_be_bytes(*length)).ok();
        let value;
        (value, rest) = after.split_at_checked(length.unwrap_or_default())?;
        Some(length.map_or(Cell::Null, |_| Cell::Value(value)))
    })
}

/// In the order of their keys.
#[derive(Default)]
struct Matches {
    /// The frame's row, its verdict, and its place in the other lists.
    rows: Vec<(usize, Verdict, usize)>,
    places: Places,
    outputs: Vec<Cells>,
    /// Of a sample: for each column compared, the rows in which it differs.
    differing: Vec<usize>,
    stored: Vec<(usize, Cells)>,
}

impl Matches {
    /// The cells of the row that comes next. All are given up once they take too much room.
    fn keep<'a>(&mut self, row: impl Iterator<Item = Cell<'a>>) {
        let mut size = 0;
        for ((_, cells), cell) in self.stored.iter_mut().zip(row) {
            cells.put(self.rows.len(), cell);
            size += cells.as_bytes().len();
        }
        if size > ROOM {
            self.stored.clear();
        }
    }

    fn in_frame_order(mut self) -> Found {
        self.rows.sort_unstable_by_key(|&(row, ..)| row);
        let mut found = Found::default();
        for &(row, verdict, at) in &self.rows {
            found.rows.push(row);
            found.places.put(row, self.places.get(at));
            found.verdicts.push(verdict);
        }
        let is_in_order = self.rows.iter().all(|&(row, _, at)| row == at);
        for (column, cells) in self.stored {
            let mut by_row = Cells::default();
            self.rows
                .iter()
                .filter(|_| !is_in_order)
                .for_each(|&(row, _, at)| by_row.put(row, cells.get(at)));
            found.stored.push((column, if is_in_order { cells } else { by_row }));
        }
        found.outputs = self
            .outputs
            .iter()
            .map(|cells| self.rows.iter().map(|&(.., at)| cells.get(at)).collect())
            .collect();
        found
    }
}
