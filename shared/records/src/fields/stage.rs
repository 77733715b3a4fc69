//! Builds a batch one record at a time, whatever the file's format.

use std::collections::BTreeMap;
use std::mem::take;

use model::Notice;
use model::batch::{Batch, Record, Rows};
use model::catalog::Kind;
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::layout::Layout;
use model::names::shown;
use model::options::Options;
use model::plan::{Fill, Node, Plan};
use model::reject::{Code, Reject};
use model::tally::Decimals;

use crate::value::{Clue, Given, Values};

/// For the children of one table. No record of the largest size reaches it, unless most of its cells are absent.
const MOST_CELLS: usize = 3_000_000;
/// With so few columns, cells are bounded by the record's size.
const NARROW: usize = 16;

#[derive(Debug, Default)]
pub struct Parsed {
    pub batch: Batch,
    /// At most one for each record, in file order.
    pub rejects: Vec<Reject>,
    /// How many values `truncate_bytes` cut, by the column's name.
    pub truncated: BTreeMap<String, u64>,
    pub decimals: Decimals,
}

impl Parsed {
    /// The columns for which some record had a field.
    pub fn supplied(&self, plan: &Plan) -> Supplied {
        let given = |(node, rows): (&Node, &Rows)| {
            let is_given = |&column: &usize| rows.columns[column].iter().any(|cell| cell != Cell::Absent);
            node.columns_where(|fill| matches!(fill, Fill::Field(_))).into_iter().filter(is_given).collect()
        };
        plan.nodes.iter().zip(&self.batch.nodes).map(given).collect()
    }
}

/// A row of one node.
#[derive(Clone, Copy)]
pub struct At {
    pub node: usize,
    pub row: usize,
}

/// What the plan says of a node, worked out once.
struct Rules<'p> {
    kinds: Vec<&'p Kind>,
    truncate_bytes: Vec<Option<u32>>,
    ordinals: Vec<usize>,
    key: Vec<usize>,
}

pub struct Stage<'p> {
    pub plan: &'p Plan,
    /// The line of the row being read, where a record has several.
    pub row_line: Option<u64>,
    rules: Vec<Rules<'p>>,
    /// For each node, the columns that have a cell.
    widths: Vec<usize>,
    values: Values,
    parsed: Parsed,
    first_index: u64,
    /// The present record's first fault.
    reject: Option<Reject>,
    /// It has a fault that the other `decimal` would not mend.
    is_faulty: bool,
    /// The columns in which the present record's values were cut.
    cut: Vec<&'p String>,
    /// What sound records show of the conventions, each with its line.
    clues: Vec<(u64, Clue)>,
    /// How many of them came before the present record.
    earlier_clues: usize,
}

impl<'p> Stage<'p> {
    pub fn new(plan: &'p Plan, layout: &Layout, options: &Options, first_index: u64) -> Result<Self, Notice> {
        let truncate_bytes = |fill: &Fill| if let Fill::Field(f) = fill { f.truncate_bytes } else { None };
        let rules = plan.nodes.iter().enumerate().map(|(place, node)| Rules {
            kinds: (0..node.fills.len()).map(|column| &plan.staged_type(place, column).kind).collect(),
            truncate_bytes: node.fills.iter().map(truncate_bytes).collect(),
            ordinals: node.columns_where(|fill| *fill == Fill::Ordinal),
            key: node.staged_key(),
        });
        let mut values = Values::new(options, layout.presumes_point())?;
        values.conventions.is_watching = plan.presumes_decimal;
        Ok(Self {
            plan,
            row_line: None,
            rules: rules.collect(),
            widths: vec![0; plan.nodes.len()],
            values,
            parsed: Parsed { batch: Batch::new(plan), ..Parsed::default() },
            first_index,
            reject: None,
            is_faulty: false,
            cut: Vec::new(),
            clues: Vec::new(),
            earlier_clues: 0,
        })
    }

    /// Every record of the chunk has a row of the root, rejected or not.
    pub fn finish(self, chunk: &Chunk) -> Result<Parsed, Notice> {
        if self.parsed.batch.records.len() == chunk.records as usize {
            return Ok(self.parsed);
        }
        let message = format!("Chunk {} is not as it was cut. Import the file again.", chunk.number);
        Err(Notice::new(model::Code::DamagedChunk, message))
    }

    /// Reads for the sake of `into_clues`. The values staged are then of no use.
    pub fn gather_clues(&mut self) {
        self.values.conventions.gather_clues();
    }

    pub fn into_clues(self) -> Vec<(u64, Clue)> {
        self.clues
    }

    #[cold]
    fn keep_clues(&mut self) {
        let line = self.row_line.or_else(|| self.parsed.batch.records.last()?.line).unwrap_or_default();
        let clues = self.values.conventions.clues.iter_mut().flat_map(take);
        self.clues.extend(clues.map(|clue| (line, clue)));
    }

    pub fn begin_record(&mut self, line: u64) -> At {
        let at = self.begin_unnumbered(line);
        self.number(at, self.index(at));
        at
    }

    /// For a record whose place in this file is not its ordinal.
    pub fn begin_unnumbered(&mut self, line: u64) -> At {
        let at = At { node: 0, row: self.parsed.batch.records.len() };
        let index = self.index(at);
        self.parsed.batch.records.push(Record { index, line: Some(line), rejected: false });
        self.row_line = None;
        self.earlier_clues = self.clues.len();
        at
    }

    /// A record's place in this file, from 1.
    pub fn index(&self, at: At) -> u64 {
        self.first_index + at.row as u64
    }

    pub fn end_record(&mut self, at: At) {
        self.end_row(at);
        if self.values.conventions.is_watching {
            self.count_decimals(at);
        }
        if let Some(reject) = self.reject.take() {
            self.parsed.batch.records[at.row].rejected = true;
            self.parsed.rejects.push(reject);
            self.cut.clear();
            // Its values may have shifted, or been mistyped, so they prove nothing.
            self.clues.truncate(self.earlier_clues);
        }
        for column in self.cut.drain(..) {
            *self.parsed.truncated.entry(column.clone()).or_default() += 1;
        }
    }

    /// As in the first records, one that has another fault proves nothing.
    fn count_decimals(&mut self, at: At) {
        let (seen, is_faulty) = (take(&mut self.values.conventions.seen), take(&mut self.is_faulty));
        let (line, decimals) = (self.parsed.batch.records[at.row].line, &mut self.parsed.decimals);
        let lands = self.reject.is_none();
        if is_faulty || self.reject.as_ref().is_some_and(|reject| reject.remedy.as_deref() != Some("decimal"))
        {
            return;
        }
        decimals.doubts.count(seen.doubt && lands, line);
        decimals.points.count(seen.point, line);
        decimals.commas.count(seen.comma, line);
    }

    /// Notes that the parent has this array. False if it already had.
    pub fn give(&mut self, node: usize, parent: At) -> bool {
        let given = &mut self.parsed.batch.nodes[node].given;
        let first = given.last() != Some(&(parent.row as u32));
        if first {
            given.push(parent.row as u32);
        }
        first
    }

    /// `ordinal` is its position among its siblings, from 1.
    pub fn begin_child(&mut self, node: usize, parent: At, ordinal: u64) -> At {
        let parents = &mut self.parsed.batch.nodes[node].parents;
        let at = At { node, row: parents.len() };
        parents.push(parent.row as u32);
        self.number(at, ordinal);
        at
    }

    /// Rejects a record whose children would take too much memory, and says whether it did.
    fn overflows(&mut self, at: At) -> bool {
        let width = self.widths[at.node];
        // Without a limit on its rows, a chunk could come to as many through no one record's fault.
        let overflows = width > NARROW && at.row * width > MOST_CELLS && self.plan.chunk_rows.is_some();
        if overflows {
            self.reject(at, None, Code::TooLarge, || {
                format!("The record's children, times the columns that they give, pass {MOST_CELLS}. Split the record.")
            });
        }
        overflows
    }

    pub fn end_row(&mut self, at: At) {
        if at.node > 0 && self.overflows(at) {
            return;
        }
        let cells = &self.parsed.batch.nodes[at.node].columns;
        let key = &self.rules[at.node].key;
        if let Some(&column) = key.iter().find(|&&column| cells[column].get(at.row).value().is_none()) {
            let name = &self.plan.nodes[at.node].table.columns[column].name;
            self.reject_value(at, column, Code::NullKey, || {
                format!("The key column {} has no value. Give it one.", shown(name))
            });
        }
    }

    pub fn number(&mut self, at: At, ordinal: u64) {
        for place in 0..self.rules[at.node].ordinals.len() {
            let mut digits = itoa::Buffer::new();
            self.put(at, self.rules[at.node].ordinals[place], Given::Exact(digits.format(ordinal)));
        }
    }

    pub fn kind(&self, node: usize, column: usize) -> &'p Kind {
        self.rules[node].kinds[column]
    }

    pub fn is_filled(&self, at: At, column: usize) -> bool {
        self.parsed.batch.nodes[at.node].columns[column].len() > at.row
    }

    /// A value that cannot be read rejects the record and leaves NULL.
    #[inline]
    pub fn put(&mut self, at: At, column: usize, given: Given<'_>) {
        if at.node > 0 {
            if self.overflows(at) {
                return;
            }
            self.widths[at.node] += usize::from(self.parsed.batch.nodes[at.node].columns[column].is_empty());
        }
        let rules = &self.rules[at.node];
        let cells = &mut self.parsed.batch.nodes[at.node].columns[column];
        match self.values.put(given, rules.kinds[column], rules.truncate_bytes[column], cells, at.row) {
            Ok(false) => {}
            Ok(true) => self.cut.push(&self.plan.nodes[at.node].table.columns[column].name),
            Err(bad) => {
                cells.put(at.row, Cell::Null);
                let kind = rules.kinds[column];
                self.is_faulty |= bad.remedy() != Some("decimal");
                self.offering(bad.remedy(), |stage| {
                    stage.reject_value(at, column, bad.code(), || bad.message(given.text(), kind));
                });
            }
        }
        if self.values.conventions.clues.is_some() {
            self.keep_clues();
        }
    }

    /// The place of a field in its record, such as `exercises[2].sets`.
    fn place_of(&self, at: At, field: Option<&str>) -> Option<String> {
        let path = self.parsed.batch.path(self.plan, at.node, at.row);
        let field = field.map(|field| &field[..field.floor_char_boundary(200)]);
        match (at.node, field) {
            (0, _) => field.map(str::to_owned),
            (_, Some(field)) => Some(format!("{path}.{field}")),
            (_, None) => Some(path),
        }
    }

    pub fn reject_value(&mut self, at: At, column: usize, code: Code, message: impl FnOnce() -> String) {
        if self.reject.is_none() {
            self.refuse(code, Some(self.parsed.batch.place(self.plan, at.node, at.row, column)), message());
        }
    }

    /// Blames a field that has no column, or with none, the row.
    pub fn reject(&mut self, at: At, field: Option<&str>, code: Code, message: impl FnOnce() -> String) {
        self.is_faulty = true;
        if self.reject.is_none() {
            self.refuse(code, self.place_of(at, field), message());
        }
    }

    /// Rejects the record, unless it has been already, with a message that names this option.
    pub fn offering(&mut self, option: Option<&str>, reject: impl FnOnce(&mut Self)) {
        if self.reject.is_none() {
            reject(self);
            if let Some(reject) = &mut self.reject {
                reject.remedy = option.map(str::to_owned);
            }
        }
    }

    /// For a value that `unknown_columns=ignore` would drop.
    pub fn reject_unknown(&mut self, at: At, field: Option<&str>, message: impl FnOnce() -> String) {
        self.offering(Some("unknown_columns"), |stage| stage.reject(at, field, Code::UnknownField, message));
    }

    /// Rejects a record of which nothing can be trusted, not even its key.
    pub fn reject_unreadable(&mut self, at: At, code: Code, message: String) {
        let filled = self.parsed.batch.nodes[0].columns.iter_mut().filter(|cells| cells.len() > at.row);
        filled.for_each(|cells| cells.put(at.row, Cell::Absent));
        self.refuse(code, None, message);
    }

    fn refuse(&mut self, code: Code, place: Option<String>, message: String) {
        let message = match self.row_line {
            Some(line) => format!("On line {line}: {message}"),
            None => message,
        };
        self.reject =
            self.parsed.batch.records.last().map(|record| Reject::new(record, code, place, message));
    }
}
