//! One of a set's files: how it is read, and how far it has come.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::import::{ImportFile, Progress};
use crate::layout::{Download, Layout};
use crate::limits::ChunkRows;
use crate::names::shown;
use crate::options::{Allowance, Options};
use crate::plan::Plan;
use crate::tally::FileTally;
use crate::{Code, Notice};

/// What was worked out from the start of a file. The rest of its plan is its run's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileReading {
    /// Among the original's files.
    pub place: usize,
    pub options: Options,
    pub layout: Layout,
    pub chunk_rows: Option<ChunkRows>,
    pub chunk_bytes: Option<usize>,
    download: Option<Download>,
    presumes_decimal: bool,
}

impl FileReading {
    pub fn new(place: usize, plan: &Plan, layout: Layout, options: Options) -> Self {
        let Plan { chunk_rows, chunk_bytes, presumes_decimal, .. } = *plan;
        Self {
            place,
            options,
            layout,
            chunk_rows,
            chunk_bytes,
            download: plan.download.clone(),
            presumes_decimal,
        }
    }

    pub fn plan(&self, of_run: Plan) -> Plan {
        let Self { chunk_rows, chunk_bytes, presumes_decimal, .. } = *self;
        Plan { chunk_rows, chunk_bytes, presumes_decimal, download: self.download.clone(), ..of_run }
    }
}

/// A file's row in the ledger, with its run's. The migration says what each column means.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct File {
    pub number: u32,
    pub name: String,
    pub target: String,
    pub run: u32,
    pub unit: u32,
    pub is_whole: bool,
    pub after: Vec<u32>,
    pub max_rejects: Option<Allowance>,
    pub first_chunk: u32,
    pub chunks: u32,
    pub records: Option<u64>,
    pub tally: FileTally,
}

impl File {
    /// Once the whole set has been cut.
    pub fn chunks(&self) -> Range<u32> {
        self.first_chunk..self.first_chunk + self.chunks
    }

    /// `uncommitted` is how far a single transaction has come past the earlier files, and moves on past this one.
    pub fn shown(&self, uncommitted: &mut u64) -> ImportFile {
        let FileTally { staged, committed, counts, .. } = self.tally;
        let written = staged.min(*uncommitted);
        *uncommitted -= written;
        ImportFile {
            name: self.name.clone(),
            target: self.target.clone(),
            progress: Progress { total: self.records, staged, committed: committed.max(written) },
            counts: counts.out_of(self.records.unwrap_or(staged)),
        }
    }
}

/// The error for a run that is past its own target's `max_rejects`, with `more` than its files' rows have yet.
pub fn too_many_rejects(files: &[File], more: &BTreeMap<u32, FileTally>) -> Option<Notice> {
    files.chunk_by(|one, other| one.run == other.run).find_map(|run| {
        let options = Options { max_rejects: Some(run[0].max_rejects?), ..Options::default() };
        let rejected = |file: &File| {
            file.tally.counts.rejected + more.get(&file.number).map_or(0, |own| own.counts.rejected)
        };
        let total = run.iter().map(|file| Some(file.records?.saturating_sub(file.tally.filtered))).sum();
        let error = options.too_many_rejects(run.iter().map(rejected).sum(), total)?;
        (error.code == Code::TooManyRejects)
            .then(|| error.about(format_args!("For target {}", shown(&run[0].target))))
    })
}
