use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use longshore_records::{Cutter, Input, ReadError, RejectLines, detect, parse};
use model::Notice;
use model::batch::Batch;
use model::catalog::{Column, Kind, Table, ValueType};
use model::cells::Cell;
use model::chunk::Chunk;
use model::key::Supplied;
use model::limits::Limits;
use model::options::Options;
use model::plan::{Field, Fill, Matching, Node, Plan};
use model::reject::{Code, Reject};
use proptest::test_runner::{Config, RngSeed};
use serde_json::value::RawValue;

pub const TEXT: Kind = Kind::Text { limit: None, padded: false };

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn named() -> Fill {
    Fill::Field(Field::default())
}

pub fn from(field: &str) -> Fill {
    Fill::Field(Field { from: Some(field.to_owned()), ..Field::default() })
}

/// Its first column is its key.
pub fn node(columns: &[(&str, Kind, Fill)]) -> Node {
    let column = |(name, kind, _): &(&str, Kind, Fill)| Column {
        name: (*name).to_owned(),
        value_type: ValueType { kind: kind.clone(), ..ValueType::default() },
        ..Column::default()
    };
    Node {
        table: Table { columns: columns.iter().map(column).collect(), ..Table::default() },
        fills: columns.iter().map(|(.., fill)| fill.clone()).collect(),
        matching: Matching::Key { columns: vec![0], index: None },
        ..Node::default()
    }
}

pub fn flat(columns: &[(&str, Kind, Fill)]) -> Plan {
    Plan { nodes: vec![node(columns)], ..Plan::default() }
}

pub fn parts() -> Plan {
    flat(&[("id", Kind::Int4, named()), ("name", TEXT, named()), ("qty", Kind::Int4, named())])
}

struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

pub struct Reading {
    pub plan: Plan,
    pub options: Options,
    pub limits: Limits,
    pub read_size: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub batch: Batch,
    pub rejects: Vec<Reject>,
    pub truncated: BTreeMap<String, u64>,
    pub supplied: Supplied,
    /// Each record, as a download of rejects would show it.
    pub records: Vec<String>,
    /// For each node, the rows of accepted records. `-` is absent.
    pub rows: Vec<Vec<String>>,
}

impl Reading {
    pub fn new(plan: Plan) -> Self {
        Self { plan, options: Options::default(), limits: Limits::default(), read_size: usize::MAX }
    }

    pub fn with(mut self, option: &str, text: &str) -> Self {
        self.options.set(option, text).unwrap();
        self
    }

    pub fn read(&self, file: impl AsRef<[u8]>) -> Outcome {
        self.attempt(file.as_ref()).unwrap().0
    }

    #[track_caller]
    pub fn fails(&self, file: impl AsRef<[u8]>, naming: &[&str]) {
        let error = self.attempt(file.as_ref()).map(drop).unwrap_err();
        assert!(naming.iter().all(|word| error.message.contains(word)), "{error}");
    }

    pub fn attempt(&self, file: &[u8]) -> Result<(Outcome, Vec<Chunk>), Notice> {
        let input = || -> Input { Box::new(Trickle(Cursor::new(file.to_vec()), self.read_size)) };
        let notice = |error| match error {
            ReadError::File(notice) => notice,
            ReadError::Io(error) => panic!("{error}"),
        };
        let (plan, mut options) = (&self.plan, self.options.clone());
        let found =
            detect(input(), None, plan, &mut options, &self.limits).map_err(notice)?.settle(&mut options)?;
        let layout = serde_json::from_value(serde_json::to_value(found.layout).unwrap()).unwrap();
        let cutter = Cutter::new(input(), &layout, &options, &self.limits).map_err(notice)?;
        let chunks = cutter.collect::<Result<Vec<_>, _>>().map_err(notice)?;
        let mut all = Outcome { batch: Batch::new(plan), supplied: found.supplied, ..Outcome::default() };
        for chunk in &chunks {
            let parsed = parse(chunk, plan, &layout, &options).unwrap();
            assert!(parsed.batch.nodes.iter().all(|rows| rows.parents.is_sorted() && rows.given.is_sorted()));
            (0..chunk.records as usize).for_each(|record| all.batch.append(plan, &parsed.batch, record));
            all.rejects.extend(parsed.rejects);
            for (column, count) in parsed.truncated {
                *all.truncated.entry(column).or_default() += count;
            }
            let reject = |record| Reject::new(record, Code::InvalidValue, None, String::new());
            let rejects: Vec<_> = parsed.batch.records.iter().map(reject).collect();
            let lines = RejectLines::new(plan, &layout, &options).lines(Some(chunk), &rejects).unwrap();
            let lines = serde_json::Deserializer::from_slice(&lines).into_iter::<BTreeMap<&str, &RawValue>>();
            all.records.extend(lines.map(|line| line.unwrap()["record"].to_string()));
        }
        all.rows = (0..plan.nodes.len()).map(|node| self.rows(&all.batch, node)).collect();
        Ok((all, chunks))
    }

    fn rows(&self, batch: &Batch, node: usize) -> Vec<String> {
        let cell = |row, column: usize| match batch.nodes[node].columns[column].get(row) {
            Cell::Absent => "-".to_owned(),
            Cell::Null => "NULL".to_owned(),
            Cell::Value(bytes) if self.plan.staged_type(node, column).kind == Kind::Int4 => {
                i32::from_be_bytes(bytes.try_into().unwrap()).to_string()
            }
            Cell::Value(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        };
        (0..batch.row_count(node))
            .filter(|&row| batch.records[batch.record_of(&self.plan, node, row)].is_sound())
            .map(|row| {
                (0..batch.nodes[node].columns.len()).map(|c| cell(row, c)).collect::<Vec<_>>().join("|")
            })
            .collect()
    }
}

impl Outcome {
    /// Each reject's line, code and place.
    pub fn faults(&self) -> Vec<String> {
        let fault =
            |r: &Reject| format!("{} {} {}", r.line.unwrap(), r.code, r.column.as_deref().unwrap_or("-"));
        self.rejects.iter().map(fault).collect()
    }

    pub fn lines(&self) -> Vec<u64> {
        self.batch.records.iter().map(|record| record.line.unwrap()).collect()
    }
}
