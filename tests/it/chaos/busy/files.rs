//! Random files for the busy tables. A row is known by its path: `stock/7`, `orders/1/7`, or a line's `orders/1/7/a`.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, index};
use serde_json::json;

/// Files name the codes below this.
pub const CODES: usize = 32;
const RECORDS: usize = 26;
pub const SKUS: [&str; 3] = ["a", "b", "c"];
/// Stands in a note in place of the file's name, so that an order may be unchanged while its lines are written.
pub const ANY_FILE: &str = "any";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Stock,
    Orders { tenant: u32 },
}

pub const SCOPES: [Scope; 3] = [Scope::Stock, Scope::Orders { tenant: 1 }, Scope::Orders { tenant: 2 }];

impl Scope {
    fn prefix(self) -> String {
        match self {
            Self::Stock => "stock/".to_owned(),
            Self::Orders { tenant } => format!("orders/{tenant}/"),
        }
    }

    /// The path of a row's root row, which may be itself. `None` outside the scope.
    pub fn root_of(self, path: &str) -> Option<String> {
        let code = path.strip_prefix(&self.prefix())?.split('/').next()?;
        Some(self.prefix() + code)
    }
}

pub struct Record {
    /// Its root row's.
    pub path: String,
    /// Each row's note, by its path. Empty if the record is to be rejected.
    pub notes: BTreeMap<String, String>,
    line: String,
}

pub struct File {
    pub name: String,
    pub scope: Scope,
    /// Only a mirror has it.
    pub max_deletes: Option<usize>,
    pub query: String,
    pub records: Vec<Record>,
}

impl File {
    pub fn random(name: String, scope: Scope, rng: &mut StdRng) -> Self {
        // The application's batches would be in the scope of a mirror of the stock.
        let max_deletes = (scope != Scope::Stock && rng.random_bool(0.3)).then(|| rng.random_range(6..14));
        let target = match scope {
            Scope::Stock => "target=stock".to_owned(),
            Scope::Orders { tenant } => format!("target=orders&param.tenant={tenant}"),
        };
        // Chunks are small, as a write to a wrong row is kept only if the rest of its statement went well.
        let options = match max_deletes {
            Some(most) => format!("mode=mirror&max_deletes={most}&chunk_records=16"),
            None if rng.random_bool(0.1) => "commit=atomic&chunk_records=16".to_owned(),
            None => format!("concurrency=2&chunk_records={}", rng.random_range(1..=2)),
        };
        let bad = rng.random_range(0..3 * RECORDS);
        let codes = index::sample(rng, CODES, RECORDS).into_iter().enumerate();
        let records = codes.map(|(place, code)| record(&name, scope, code, place == bad, rng)).collect();
        let query = format!("filename={name}&{target}&{options}&format=ndjson&max_rejects=1");
        Self { name, scope, max_deletes, query, records }
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| record.line.clone() + "\n").collect()
    }
}

/// Unless it is bad, at least one of its rows names the file.
fn record(file: &str, scope: Scope, code: usize, is_bad: bool, rng: &mut StdRng) -> Record {
    let path = format!("{}{code}", scope.prefix());
    let count = if scope == Scope::Stock { 0 } else { rng.random_range(0..=2) };
    let note = match is_bad {
        true => "bad".to_owned(),
        false if count > 0 && rng.random_bool(0.5) => format!("{ANY_FILE} {path}"),
        false => format!("{file} {path}"),
    };
    let mut record = json!({"code": code, "note": note});
    let (mut notes, mut lines) = (BTreeMap::from([(path.clone(), note)]), Vec::new());
    for sku in SKUS.sample(rng, count) {
        let note = format!("{file} {path}/{sku}");
        lines.push(json!({"sku": sku, "note": note}));
        notes.insert(format!("{path}/{sku}"), note);
    }
    if scope != Scope::Stock {
        record["lines"] = lines.into();
    }
    if is_bad {
        notes.clear();
    }
    Record { path, notes, line: record.to_string() }
}
