//! One read of a table that tells, for many chunks, which records are unchanged and which are new.
//!
//! Reading a row costs the server a fifth of searching for it by a key that is not one integer. The other records are
//! searched for as ever, so a prescan decides no write.

mod digest;

use foldhash::HashMap;
use model::batch::{Batch, Standing};
use model::cells::Cell;
use model::options::Mode;
use model::plan::Fill;
use model::prescan::{Digest, Digests};
use postgres::Fault;
use sqlx::types::Json;
use sqlx::{PgConnection, Row};

use self::digest::Digester;
use super::rules::compared;
use super::statement::fetch;
use super::statement::marks::unmarked;
use super::statement::matching::{predicate, table};
use super::writer::Writer;
use crate::journal::journaled;
use crate::scope::constants;
use crate::sql::{self, Statement, all_of};
use crate::{actor, scans};

/// For one prescan, whose digests are all in memory.
pub const MOST_RECORDS: usize = 800_000;
/// In a chunk that is worth one.
const FEWEST_RECORDS: usize = 1000;
/// With more stored rows than this for each record, searching is cheaper.
const ROWS_PER_RECORD: usize = 4;
/// Likewise for the planner's cost, which tells where a scope's few rows lie among many others.
const COST_PER_RECORD: f64 = 2.0;
/// Likewise for the share of the records that differ from their rows, as a sample shows it.
const MOST_DIFFERING: f64 = 0.7;
const SAMPLE: usize = 2000;

/// Whether the import's records can be judged by their own bytes, and are committed soon after its turn has come.
pub fn serves(Writer { plan, options, .. }: Writer<'_>) -> bool {
    let root = plan.root();
    let is_as_staged = |fill: &Fill| fill.lookup().is_none() && *fill != Fill::Occurrence;
    let is_flat = plan.nodes.len() == 1 && plan.returning.is_empty() && !plan.needs_single_transaction();
    let has_plain_key =
        root.key_index().is_some() && root.expression_index().is_none() && !root.staged_key().is_empty();
    // In file order, a record must meet what an earlier one's trigger has written.
    let is_in_file_order =
        options.concurrency == Some(1) || options.is_atomic() || options.mode() == Mode::Mirror;
    is_flat
        && (root.table.lacks_triggers || !is_in_file_order)
        && has_plain_key
        && root.fills.iter().all(is_as_staged)
        && fetch::key_column(root).is_none()
        && options.is_ordered()
        && options.max_rate.is_none()
}

/// None if no prescan will serve the batch.
pub fn digests(writer: Writer<'_>, batch: &Batch) -> Option<Digests> {
    if batch.records.len() < FEWEST_RECORDS || !serves(writer) {
        return None;
    }
    let (root, cells) = (writer.plan.root(), &batch.nodes[0].columns);
    let columns: Vec<_> = compared(root).into_iter().filter(|&column| !cells[column].is_empty()).collect();
    let read: Vec<_> = root.staged_key().iter().chain(&columns).map(|&column| &cells[column]).collect();
    let mut digester = Digester::new(writer, &columns);
    let digests =
        (0..batch.records.len()).map(|row| digester.digest(read.iter().map(|cells| cells.get(row))));
    Some(Digests::new(columns, digests))
}

/// Gives each chunk a standing for every record, or none at all.
pub async fn run(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    chunks: &[Digests],
) -> sqlx::Result<Vec<Vec<Standing>>> {
    let unknown = vec![Vec::new(); chunks.len()];
    let Some(first) = chunks.first() else { return Ok(unknown) };
    let mut scan = Scan::new(writer, &first.columns, chunks);
    sqlx::raw_sql("SAVEPOINT prescan").execute(&mut *connection).await?;
    let is_complete = match scan.read_if_worthwhile(connection).await {
        // Such as a policy that fails on a row which no record has.
        Err(error) if matches!(Fault::of(&error), Fault::Import(_) | Fault::Attempt(_)) => false,
        outcome => outcome?,
    };
    // This takes the role and the planner's setting back too.
    sqlx::raw_sql("ROLLBACK TO prescan; RELEASE prescan").execute(connection).await?;
    Ok(if is_complete { chunks.iter().map(|chunk| scan.standings(chunk)).collect() } else { unknown })
}

/// What the table has for a key of the file.
#[derive(Clone, Copy)]
enum Stored {
    Nothing,
    /// The digest of its row.
    Row(u64),
    /// A row with the `soft_delete` mark, which any record changes.
    Marked,
}

struct Scan<'a> {
    writer: Writer<'a>,
    /// Beside the key's.
    columns: &'a [usize],
    chunks: &'a [Digests],
    by_key: HashMap<u64, Stored>,
}

impl<'a> Scan<'a> {
    fn new(writer: Writer<'a>, columns: &'a [usize], chunks: &'a [Digests]) -> Self {
        Self { writer, columns, chunks, by_key: HashMap::default() }
    }

    /// Whether it has read every row in the scope.
    async fn read_if_worthwhile(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let records: usize = self.alike().map(|chunk| chunk.iter().len()).sum();
        actor::enter(connection, &self.writer.plan.actor).await?;
        scans::allow(connection, true).await?;
        let (rows, cost) = self.estimate(connection).await?;
        if rows > (ROWS_PER_RECORD * records) as f64 || cost > COST_PER_RECORD * records as f64 {
            return Ok(false);
        }
        self.by_key.reserve(records);
        for chunk in self.alike() {
            self.by_key.extend(chunk.iter().map(|digest| (digest.key, Stored::Nothing)));
        }
        if self.read(connection, SAMPLE).await? < SAMPLE {
            return Ok(true);
        }
        // A record that differs is searched for all the same.
        if self.differing() as f64 * rows / SAMPLE as f64 > MOST_DIFFERING * records as f64 {
            return Ok(false);
        }
        // The planner may have been wrong.
        let most = 2 * ROWS_PER_RECORD * records;
        Ok(self.read(connection, most).await? < most)
    }

    /// The chunks whose digests cover the scan's columns.
    fn alike(&self) -> impl Iterator<Item = &'a Digests> + use<'a> {
        let columns = self.columns;
        self.chunks.iter().filter(move |chunk| chunk.columns == columns)
    }

    fn query(&self) -> (Statement, String) {
        let (root, mut statement) = (self.writer.plan.root(), Statement::default());
        let read = root.staged_key().into_iter().chain(self.columns.iter().copied());
        let read: Vec<_> = read.map(|column| journaled(&root.table.columns[column])).collect();
        let scope = all_of(constants(root, &mut statement).into_iter().chain(predicate(root)));
        let sql = format!(
            "SELECT {}, {} FROM {} t WHERE {scope}",
            all_of(unmarked(root)),
            read.join(", "),
            table(root)
        );
        (statement, sql)
    }

    /// The planner's count of rows, and its cost.
    async fn estimate(&self, connection: &mut PgConnection) -> sqlx::Result<(f64, f64)> {
        let (statement, sql) = self.query();
        let Json::<serde_json::Value>(plans) =
            statement.fetch(connection, format!("EXPLAIN (FORMAT JSON) {sql}")).await?.try_get(0)?;
        let figure = |name: &str| plans[0]["Plan"][name].as_f64().unwrap_or(f64::INFINITY);
        Ok((figure("Plan Rows"), figure("Total Cost")))
    }

    /// Gives the number of rows read.
    async fn read(&mut self, connection: &mut PgConnection, most: usize) -> sqlx::Result<usize> {
        let ((statement, sql), mut digester, mut count) =
            (self.query(), Digester::new(self.writer, self.columns), 0);
        self.by_key.values_mut().for_each(|stored| *stored = Stored::Nothing);
        let reading = statement.for_each(connection, format!("{sql} LIMIT {most}"), |row| {
            let cell = |at| sql::cell(row, at);
            let digest = digester.digest((1..row.len()).map(cell));
            if let Some(stored) = self.by_key.get_mut(&digest.key) {
                *stored = if cell(0) == Cell::Value(&[1]) { Stored::Row(digest.row) } else { Stored::Marked };
            }
            count += 1;
        });
        reading.await?;
        Ok(count)
    }

    /// The records whose rows have been read, and are not the same.
    fn differing(&self) -> usize {
        let differs = |digest: &Digest| match self.by_key.get(&digest.key) {
            Some(&Stored::Row(row)) => row != digest.row,
            stored => matches!(stored, Some(Stored::Marked)),
        };
        self.alike().flat_map(Digests::iter).filter(differs).count()
    }

    fn standings(&self, chunk: &Digests) -> Vec<Standing> {
        if chunk.columns != self.columns {
            return Vec::new();
        }
        let new = if self.can_tell_new() { Standing::New } else { Standing::Unknown };
        let standings = chunk.iter().map(|digest| match self.by_key.get(&digest.key) {
            Some(Stored::Nothing) => new,
            Some(&Stored::Row(row)) if row == digest.row => Standing::Unchanged,
            _ => Standing::Unknown,
        });
        standings.collect()
    }

    /// Equal keys must have equal bytes. And the record must be inserted, so that the key's index has the last word.
    fn can_tell_new(&self) -> bool {
        let root = self.writer.plan.root();
        let is_plain = |column: usize| {
            let value_type = &root.table.columns[column].value_type;
            (value_type.is_enum || !value_type.kind.is_read_by_server())
                && value_type.loose_collation.is_none()
        };
        self.writer.options.mode() != Mode::Update && root.staged_key().into_iter().all(is_plain)
    }
}
