//! A result does not depend on where the chunks are cut, and equals a model's.

use std::collections::BTreeMap;

use longshore_tests::{Stack, assert_counts};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const ITEMS: &str =
    "create table items (id integer primary key, tag text unique, amount integer check (amount >= 0))";

/// The tag and amount for each id.
type Table = BTreeMap<u32, (String, i32)>;

struct Record {
    id: u32,
    /// Leading zeros make spellings that the database holds equal.
    width: usize,
    tag: String,
    /// `None` is not a number, and a negative one breaks the check.
    amount: Option<i32>,
}

fn is_last(records: &[Record], place: usize) -> bool {
    records[place + 1..].iter().all(|later| later.id != records[place].id)
}

fn generate(rng: &mut StdRng, clashes: bool) -> (Table, Vec<Record>) {
    let own_tag = |id| format!("own{id}");
    let mut stored: Table =
        (1..=24).filter(|_| rng.random_bool(0.5)).map(|id| (id, (own_tag(id), 0))).collect();
    stored.insert(99, ("shared0".to_owned(), 0));
    let mut records = Vec::new();
    for _ in 0..40 {
        let id = rng.random_range(1..=24);
        let shared = clashes && rng.random_bool(0.5);
        let tag = if shared { format!("shared{}", rng.random_range(0..4)) } else { own_tag(id) };
        let amount = rng.random_bool(0.85).then(|| rng.random_range(0..2));
        records.push(Record { id, width: rng.random_range(1..4), tag, amount });
    }
    // Only a key's last record breaks the check: an earlier one may count as rejected or as superseded.
    for place in 0..records.len() {
        if is_last(&records, place) && rng.random_bool(0.15) {
            records[place].amount = Some(-1);
        }
    }
    (stored, records)
}

/// Applies the records one by one, and gives each one's outcome.
fn model(table: &mut Table, records: &[Record], mode: &str) -> Vec<&'static str> {
    let apply = |(place, record): (usize, &Record)| {
        let Some(amount) = record.amount else { return "rejected" };
        if !is_last(records, place) {
            return "superseded";
        }
        if mode == if table.contains_key(&record.id) { "insert" } else { "update" } {
            return "skipped";
        }
        if amount < 0 || table.iter().any(|(id, (tag, _))| *id != record.id && *tag == record.tag) {
            return "rejected";
        }
        let row = (record.tag.clone(), amount);
        match table.insert(record.id, row.clone()) {
            None => "inserted",
            Some(old) if old == row => "unchanged",
            Some(_) => "updated",
        }
    };
    records.iter().enumerate().map(apply).collect()
}

fn csv(records: &[Record]) -> String {
    records.iter().fold("id,tag,amount\n".to_owned(), |file, Record { id, width, tag, amount }| {
        file + &format!("{id:0width$},{tag},{}\n", amount.map_or("lots".to_owned(), |n| n.to_string()))
    })
}

fn check(seeds: std::ops::Range<u64>, clashes: bool) {
    let stack = Stack::start(ITEMS);
    for seed in seeds {
        let mut rng = StdRng::seed_from_u64(seed);
        let mode = ["upsert", "insert", "upsert", "update"][seed as usize % 4];
        let (stored, records) = generate(&mut rng, clashes);
        let mut table = stored.clone();
        let outcomes = model(&mut table, &records, mode);
        let counts: Vec<_> = outcomes
            .iter()
            .map(|&name| (name, outcomes.iter().filter(|o| **o == name).count() as u64))
            .collect();
        let lines: Vec<u64> =
            (2..).zip(&outcomes).filter(|(_, o)| **o == "rejected").map(|(line, _)| line).collect();
        let rows: Vec<_> = table.iter().map(|(id, (tag, amount))| format!("{id}|{tag}|{amount}")).collect();
        let values: Vec<_> =
            stored.iter().map(|(id, (tag, amount))| format!("({id}, '{tag}', {amount})")).collect();

        for cut in [1, rng.random_range(2..6), rng.random_range(6..30), 1000] {
            let concurrency = if clashes { 1 } else { 4 };
            let query = format!("table=items&mode={mode}&chunk_records={cut}&concurrency={concurrency}");
            eprintln!("seed {seed}: {query}");
            stack.sql(&format!("delete from items; insert into items values {}", values.join(", ")));
            let import = stack.load(&query, csv(&records));
            assert_eq!(stack.rejected_lines(&import), lines, "{}", csv(&records));
            assert_eq!(stack.rows("table items order by id"), rows, "{}", csv(&records));
            assert_counts(&import, &counts);
        }
    }
}

#[test]
fn with_duplicates_and_bad_records() {
    check(0..4, false);
}

#[test]
fn with_clashes_on_a_second_unique_index() {
    check(4..8, true);
}

#[test]
fn a_unique_value_is_free_only_once_an_earlier_record_gives_it_up() {
    let stack = Stack::start(ITEMS);
    // Taken in key order, the first record would land and the last would not.
    let file = "id,tag\n2,a\n1,b\n4,d\n3,c\n";
    for cut in [1, 2, 4] {
        stack.sql("delete from items; insert into items values (1, 'a'), (2, 'x'), (3, 'y'), (4, 'c')");
        let import = stack.load(&format!("table=items&concurrency=1&chunk_records={cut}"), file);
        assert_eq!(stack.rejected_lines(&import), [2], "cut every {cut}");
        assert_eq!(stack.rows("select id, tag from items order by id"), ["1|b", "2|x", "3|c", "4|d"]);
    }
}
