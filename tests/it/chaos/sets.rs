//! Sets into tables that refer to each other, some of them undone, against a model of their own.

use std::collections::{BTreeMap, HashMap};

use longshore_tests::{Stack, zip};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::busy::clients::run;
use super::fleet::Fleet;
use super::verdict::{compare, texts};

/// A club and its captain are a cycle. A visit has no key, so whatever is applied twice stays twice.
pub const SCHEMA: &str = "
    create table regions (id integer primary key, amount integer check (amount >= 0));
    create table clubs (id integer primary key, captain integer, region integer not null references regions);
    create table members (id integer primary key, club integer not null references clubs);
    alter table clubs add foreign key (captain) references members;
    create table visits (member integer not null references members);";

const ROWS: &str = "select format('regions %s,%s', id, amount) from regions
    union all select format('clubs %s,%s,%s', id, captain, region) from clubs
    union all select format('members %s,%s', id, club) from members
    union all select format('visits %s', member) from visits";

/// The ids of each set's clubs and members are its own, and the sets share their regions.
const SIZE: u32 = 40;

pub struct Sent {
    filename: String,
    set: Set,
    answered: Vec<String>,
}

struct Set {
    first: u32,
    /// For each region. With a negative one it is rejected, and so is all that refers to it unless it is stored.
    amounts: Vec<i32>,
    /// Only a set without them can be undone.
    has_visits: bool,
}

impl Set {
    fn random(number: u32, rng: &mut StdRng) -> Self {
        let amounts = (0..SIZE).map(|_| rng.random_range(-1..5)).collect();
        Self { first: number * SIZE, amounts, has_visits: number % 2 == 1 }
    }

    /// Each record's file and text, with the region that it needs.
    fn records(&self) -> Vec<(&'static str, String, u32)> {
        let of_region = |(region, amount): (u32, &i32)| {
            let id = self.first + region;
            let all = [
                ("regions", format!("{region},{amount}")),
                ("clubs", format!("{id},{id},{region}")),
                ("members", format!("{id},{id}")),
                ("visits", format!("{id}")),
            ];
            all.into_iter()
                .take(3 + usize::from(self.has_visits))
                .map(move |(table, text)| (table, text, region))
        };
        (0..).zip(&self.amounts).flat_map(of_region).collect()
    }

    fn archive(&self) -> Vec<u8> {
        let headers = HashMap::from([
            ("regions", "id,amount"),
            ("clubs", "id,captain,region"),
            ("members", "id,club"),
            ("visits", "member"),
        ]);
        let mut files = BTreeMap::new();
        for (table, text, _) in self.records() {
            *files.entry(format!("{table}.csv")).or_insert_with(|| format!("{}\n", headers[table])) +=
                &(text + "\n");
        }
        zip(&Vec::from_iter(files))
    }
}

/// Until the run is over.
pub fn keep_busy(fleet: &Fleet, seed: u64) -> Vec<Sent> {
    let mut sets = StdRng::seed_from_u64(seed);
    let (mut routes, mut sent) = (StdRng::seed_from_u64(sets.random()), Vec::new());
    while !fleet.is_over() {
        let set = Set::random(sent.len() as u32, &mut sets);
        let filename = format!("set-{}{}", sent.len(), if set.has_visits { "-visits" } else { "" });
        let commit = if sets.random_bool(0.3) { "atomic" } else { "chunk" };
        let path = format!("/v1/imports?schema=public&filename={filename}&commit={commit}&chunk_records=15");
        let id = run(fleet, &path, set.archive(), &mut routes);
        let undo = id
            .as_ref()
            .filter(|_| !set.has_visits)
            .and_then(|id| run(fleet, &format!("/v1/imports/{id}/undo"), Vec::new(), &mut routes));
        sent.push(Sent { filename, set, answered: id.into_iter().chain(undo).collect() });
    }
    sent
}

#[derive(Clone, Default)]
struct Model {
    regions: BTreeMap<u32, i32>,
    others: Vec<String>,
}

impl Model {
    /// Gives the number of rejects.
    fn apply(&mut self, set: &Set) -> usize {
        let mut rejected = 0;
        for (table, text, region) in set.records() {
            let amount = set.amounts[region as usize];
            match table {
                "regions" if amount >= 0 => _ = self.regions.insert(region, amount),
                _ if table == "regions" || !self.regions.contains_key(&region) => rejected += 1,
                _ => self.others.push(format!("{table} {text}")),
            }
        }
        rejected
    }
}

pub fn differences(stack: &Stack, sent: &[Sent]) -> Vec<String> {
    let accepted = stack.sql(
        "select i.id, i.undo_of, upload.filename
         from longshore.imports i join longshore.imports upload on upload.id = coalesce(i.undo_of, i.id)
         where upload.filename like 'set-%' order by i.created_at, i.id",
    );
    let (mut model, mut before, mut found, mut answered) =
        (Model::default(), Model::default(), Vec::new(), Vec::new());
    for [id, undo_of, filename] in accepted.iter().cloned().map(texts) {
        let own = sent.iter().find(|own| own.filename == filename).unwrap();
        let rejected = if undo_of.is_empty() {
            before = model.clone();
            model.apply(&own.set)
        } else {
            model = before.clone();
            0
        };
        let import = stack.import(&id);
        let is_right = import["status"] == "completed" && import["counts"]["rejected"] == rejected;
        found.extend(
            (!is_right).then(|| format!("a set should have completed with {rejected} rejects: {import}")),
        );
        answered.extend(own.answered.contains(&id).then_some(id));
    }
    let regions = model.regions.iter().map(|(id, amount)| format!("regions {id},{amount}"));
    found.extend(compare("rows of sets", stack.rows(ROWS), regions.chain(model.others)));
    found.extend(compare("sets", answered, sent.iter().flat_map(|own| own.answered.clone())));
    found.extend(accepted.is_empty().then(|| "no set was accepted".to_owned()));
    eprintln!("compared {} sets and undos of them", accepted.len());
    found
}
