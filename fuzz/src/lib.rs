//! What every target checks: reading never panics, and what it gives does not depend on where chunks are cut.

use std::io::Cursor;

use model::batch::Batch;
use model::catalog::{Column, Kind, Table, ValueType};
use model::limits::Limits;
use model::options::Options;
use model::plan::{Field, Fill, Node, Plan, Matching};
use model::reject::Reject;
use records::{Cutter, Input, RejectLines, detect, parse};

pub const TEXT: Kind = Kind::Text { limit: None, padded: false };

/// Its first column is its key.
pub fn node(columns: &[(&str, Kind)]) -> Node {
    let column = |(name, kind): &(&str, Kind)| Column {
        name: (*name).to_owned(),
        value_type: ValueType { kind: kind.clone(), ..ValueType::default() },
        ..Column::default()
    };
    Node {
        table: Table { columns: columns.iter().map(column).collect(), ..Table::default() },
        fills: vec![Fill::Field(Field::default()); columns.len()],
        matching: Matching::Key { columns: vec![0], index: None },
        ..Node::default()
    }
}

pub fn flat(columns: &[(&str, Kind)]) -> Plan {
    Plan { nodes: vec![node(columns)], ..Plan::default() }
}

pub fn orders() -> Plan {
    flat(&[("id", Kind::Int4), ("name", TEXT), ("price", Kind::Numeric(Some((12, 2)))), ("day", Kind::Date)])
}

pub fn check(file: &[u8], plan: &Plan, given: &[(&str, &str)]) {
    let mut options = Options::default();
    given.iter().for_each(|(name, text)| options.set(name, text).expect("the option is valid"));
    let in_ones = Options { chunk_records: Some(1), ..options.clone() };
    assert_eq!(read(file, plan, in_ones), read(file, plan, options));
}

/// None for a file that is refused.
fn read(file: &[u8], plan: &Plan, mut options: Options) -> Option<(Batch, Vec<Reject>)> {
    let (input, limits) = (|| -> Input { Box::new(Cursor::new(file.to_vec())) }, Limits::default());
    let layout = detect(input(), None, plan, &mut options, &limits).ok()?.settle(&mut options).ok()?.layout;
    let (mut batch, mut rejects) = (Batch::new(plan), Vec::new());
    // A small gzip can hold millions of records.
    for chunk in Cutter::new(input(), &layout, &options, &limits).ok()? {
        let chunk = chunk.ok().filter(|chunk| chunk.first_index + u64::from(chunk.records) < 2000)?;
        let parsed = parse(&chunk, plan, &layout, &options).expect("a chunk that was cut can be parsed");
        (0..chunk.records as usize).for_each(|record| batch.append(plan, &parsed.batch, record));
        let lines = RejectLines::new(plan, &layout, &options).lines(Some(&chunk), &parsed.rejects);
        let count = lines.expect("rejects can be written").iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(count, parsed.rejects.len(), "every reject has its line");
        rejects.extend(parsed.rejects);
    }
    Some((batch, rejects))
}
