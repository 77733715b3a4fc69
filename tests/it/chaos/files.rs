//! Random files, each record with the rows that it stands for.

use std::collections::{BTreeMap, HashSet};

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

/// A series of imports that overlap each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Accounts,
    Entries,
    Workouts { user: u32 },
}

impl Lane {
    pub fn table(self) -> &'static str {
        match self {
            Self::Accounts => "accounts",
            Self::Entries => "entries",
            Self::Workouts { .. } => "sessions",
        }
    }
}

pub const LANES: [Lane; 4] =
    [Lane::Accounts, Lane::Entries, Lane::Workouts { user: 1 }, Lane::Workouts { user: 2 }];

#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    /// Found in staging.
    Type,
    /// Found by the write.
    Check,
}

/// By table and key, with values as the view `every_row` prints them.
pub type Rows = BTreeMap<(&'static str, String), String>;

#[derive(Clone)]
pub struct Record {
    pub key: u32,
    pub flaw: Flaw,
    pub rows: Rows,
    pub exercises: Vec<String>,
    line: String,
}

#[derive(Clone)]
pub struct File {
    pub lane: Lane,
    pub query: String,
    pub records: Vec<Record>,
}

impl File {
    /// The keys drift as `number` rises, so every file has both new and stored ones.
    pub fn random(lane: Lane, number: u32, rng: &mut StdRng) -> Self {
        let (size, destination) = match lane {
            Lane::Accounts => (600, "table=accounts".to_owned()),
            Lane::Entries => (600, "table=entries&mode=append&ordered=false".to_owned()),
            Lane::Workouts { user } => (200, format!("target=workouts&param.user_id={user}")),
        };
        let commit = if rng.random_bool(0.3) { "atomic" } else { "chunk" };
        let query = format!("{destination}&commit={commit}&chunk_records={}", size / rng.random_range(4..20));
        // From the end, to know which record is its key's last.
        let (mut records, mut later) = (Vec::new(), HashSet::new());
        for place in 0..size {
            let key = match lane {
                Lane::Entries => number * size + place,
                _ => number * size / 4 + rng.random_range(0..2 * size),
            };
            let is_last = later.insert(key);
            let flaw = match rng.random_range(0..50) {
                0 => Flaw::Type,
                // An earlier one could rightly count as either superseded or rejected.
                1 if is_last => Flaw::Check,
                _ => Flaw::None,
            };
            records.push(match lane {
                Lane::Accounts | Lane::Entries => flat(lane.table(), key, flaw, rng),
                // A record that does not land may still create an exercise, so it names no new one.
                Lane::Workouts { user } => workout(user, key, flaw, is_last && flaw == Flaw::None, rng),
            });
        }
        records.reverse();
        Self { lane, query, records }
    }

    pub fn text(&self) -> String {
        let header = if matches!(self.lane, Lane::Workouts { .. }) { "" } else { "id,amount\n" };
        self.records.iter().fold(header.to_owned(), |text, record| text + &record.line + "\n")
    }
}

/// One of few, so that some records change nothing.
fn number(flaw: Flaw, rng: &mut StdRng) -> Value {
    match flaw {
        Flaw::None => json!(rng.random_range(0..3)),
        Flaw::Type => json!("many"),
        Flaw::Check => json!(-1),
    }
}

fn flat(table: &'static str, key: u32, flaw: Flaw, rng: &mut StdRng) -> Record {
    let amount = number(flaw, rng);
    let rows = Rows::from([((table, key.to_string()), amount.to_string())]);
    Record { key, flaw, rows, exercises: Vec::new(), line: format!("{key},{amount}") }
}

fn workout(user: u32, key: u32, flaw: Flaw, may_create: bool, rng: &mut StdRng) -> Record {
    let minutes = rng.random_range(30..32);
    let mut rows = Rows::from([(("sessions", format!("{user}/{key}")), minutes.to_string())]);
    let (mut sets, mut exercises, count) = (Vec::new(), Vec::new(), rng.random_range(1..=3));
    for position in 1..=count {
        // Both users, and many chunks, meet the same new names at about the same time.
        let exercise = if may_create && rng.random_bool(0.2) {
            format!("Lift {}", key / 20)
        } else {
            "Squat".to_owned()
        };
        let reps = number(if position == count { flaw } else { Flaw::None }, rng);
        rows.insert(("sets", format!("{user}/{key}/{position}")), format!("{exercise} x {reps}"));
        sets.push(json!({"exercise": exercise, "reps": reps}));
        exercises.push(exercise);
    }
    Record {
        key,
        flaw,
        rows,
        exercises,
        line: json!({"code": key, "minutes": minutes, "sets": sets}).to_string(),
    }
}
