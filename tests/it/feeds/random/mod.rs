//! Random rules, files and chunk sizes, against a model that takes one record at a time.

mod rules;
mod table;

use longshore_tests::{Stack, assert_counts};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use self::rules::{HEADER, Record, Rules, SCHEMA};
use self::table::{ALL_ROWS, Table};

const TARGETS: u64 = 8;
const FILES: usize = 5;

#[test]
fn imports_agree_with_the_model() {
    agree(0..TARGETS);
}

#[test]
fn imports_agree_with_the_model_on_other_seeds() {
    agree(TARGETS..2 * TARGETS);
}

fn agree(seeds: std::ops::Range<u64>) {
    let stack = Stack::start(SCHEMA);
    for seed in seeds {
        let random = &mut StdRng::seed_from_u64(seed);
        let rules = Rules::random(random);
        eprintln!("seed {seed}:\n{}", rules.toml());
        stack.sql("truncate items");
        stack.target("t", &rules.toml());
        let mut table = Table::default();
        for _ in 0..FILES {
            let mut records: Vec<_> =
                (0..random.random_range(0..20)).map(|_| Record::random(random)).collect();
            // With no sound record, an import would fail.
            records.push(Record::sound());
            let mode = *["upsert", "upsert", "mirror", "insert", "update"].choose(random).unwrap();
            let chunk_records = [1, 2, 5, 100].choose(random).unwrap();
            let commit = ["chunk", "atomic"].choose(random).filter(|_| mode != "mirror").unwrap_or(&"atomic");
            let query = format!(
                "target=t&mode={mode}&commit={commit}&chunk_records={chunk_records}&max_deletes=100%25"
            );
            let file = records.iter().fold(HEADER.to_owned(), |file, record| file + &record.line());
            eprintln!("{query}\n{file}");

            // A row that is written shows it by a later time.
            stack.sql("update items set touched = '2000-01-01'");
            let (import, expected) = (stack.load(&query, &file), table.import(&rules, mode, &records));
            assert_counts(&import, &expected.counts.into_iter().collect::<Vec<_>>());
            assert_eq!(stack.rejected_lines(&import), expected.rejected_lines);
            assert_eq!(import["tables"]["public.items"]["deleted"].as_u64().unwrap_or(0), expected.deleted);
            assert_eq!(stack.rows(ALL_ROWS), table.rows());
        }
    }
}
