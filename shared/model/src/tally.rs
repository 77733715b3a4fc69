//! What a piece of work added to its import. An import's totals are the sum of its tallies.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::journal::Summary;
use crate::options::suggested;
use crate::reject::Reject;
use crate::{Code, Notice};

const MANY: u64 = 10;
/// They are kept in the import's row.
pub const MOST_DROPPED: usize = 100;

/// Records by outcome. `records` is the sum of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Counts {
    pub records: u64,
    pub inserted: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub skipped: u64,
    pub superseded: u64,
    pub rejected: u64,
    pub unapplied: u64,
}

impl Counts {
    /// These counts for a file of `records`, with whatever has no outcome yet as `unapplied`.
    pub fn out_of(self, records: u64) -> Self {
        let with_outcome =
            self.inserted + self.updated + self.unchanged + self.skipped + self.superseded + self.rejected;
        Self { records, unapplied: records.saturating_sub(with_outcome), ..self }
    }
}

/// Adds the outcomes.
impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.unchanged += other.unchanged;
        self.skipped += other.skipped;
        self.superseded += other.superseded;
        self.rejected += other.rejected;
    }
}

/// Rows written to one table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct TableCounts {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
}

impl AddAssign for TableCounts {
    fn add_assign(&mut self, other: Self) {
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.deleted += other.deleted;
    }
}

/// What became of the names given to one lookup, each use of a name counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct LookupCounts {
    pub matched: u64,
    pub created: u64,
    /// Not found, and stored as NULL.
    pub missing: u64,
}

/// Proof outweighs its contradiction in one record, or in one for every ten.
pub fn outweighs(proof: u64, contradiction: u64) -> bool {
    (contradiction == 1 && proof > 1) || proof >= MANY * contradiction
}

/// Whether a decimal comma stands alone against many numbers such as `1.500`.
pub fn is_slip(commas: u64, doubts: u64) -> bool {
    commas == 1 && doubts >= MANY
}

/// The records that hold one kind of number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Witnesses {
    records: u64,
    first_line: Option<u64>,
}

impl Witnesses {
    #[inline]
    pub fn count(&mut self, holds_one: bool, line: Option<u64>) {
        if holds_one {
            *self += Self { records: 1, first_line: line };
        }
    }
}

impl AddAssign for Witnesses {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.first_line = self.first_line.into_iter().chain(other.first_line).min();
    }
}

/// What a file's numbers show of a decimal point that was only presumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decimals {
    /// Staged with a number that a decimal comma would change.
    pub doubts: Witnesses,
    pub points: Witnesses,
    pub commas: Witnesses,
}

impl Decimals {
    /// Why a file that has all been staged must not be written, if it was read with the wrong mark.
    pub fn disproof(&self) -> Option<Notice> {
        let (doubt, comma) = (self.doubts.first_line?, self.commas.first_line?);
        let commas = self.commas.records;
        if outweighs(self.points.records, commas) || is_slip(commas, self.doubts.records) {
            return None;
        }
        let message = format!(
            "A number on line {doubt} can be read in two ways. The first records do not prove which, \
             and line {comma} has a decimal comma or points between thousands. \
             Give decimal=. if a point stands before the decimals, or decimal=, if a comma does."
        );
        Some(Notice::new(Code::AmbiguousDecimal, message).offer("decimal", suggested("decimal")))
    }
}

impl AddAssign for Decimals {
    fn add_assign(&mut self, other: Self) {
        self.doubts += other.doubts;
        self.points += other.points;
        self.commas += other.commas;
    }
}

/// The part of a tally that is kept for each file of a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileTally {
    pub chunks_committed: u32,
    pub staged: u64,
    pub committed: u64,
    pub filtered: u64,
    pub counts: Counts,
    pub decimals: Decimals,
}

impl AddAssign for FileTally {
    fn add_assign(&mut self, other: Self) {
        self.chunks_committed += other.chunks_committed;
        self.staged += other.staged;
        self.committed += other.committed;
        self.filtered += other.filtered;
        self.counts += other.counts;
        self.decimals += other.decimals;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub chunks_staged: u32,
    pub chunks_committed: u32,
    /// Of the chunks staged, as they were cut.
    pub bytes_staged: u64,
    pub staged: u64,
    pub committed: u64,
    /// Those of the skipped records that the filter left out.
    pub filtered: u64,
    pub counts: Counts,
    pub tables: BTreeMap<String, TableCounts>,
    pub lookups: BTreeMap<String, LookupCounts>,
    /// Those of the rows in `tables` that foreign keys deleted or changed.
    pub cascades: BTreeMap<String, TableCounts>,
    /// Rows that were to be deleted, and that a trigger or a rule kept, by table.
    pub undeleted: BTreeMap<String, u64>,
    pub journal: Summary,
    /// Values cut by `truncate_bytes`, by column.
    pub truncated: BTreeMap<String, u64>,
    /// The fields that filled no column, in the order first seen.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    pub decimals: Decimals,
    /// The highest explicit id for each sequence. Those of a descending one are negated.
    pub highest_ids: BTreeMap<String, i64>,
    /// Time spent working, by task.
    pub micros: BTreeMap<String, u64>,
    /// By the file's number. They are moved to the files' rows as tallies are added up.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<u32, FileTally>,
}

impl Tally {
    pub fn table(&mut self, name: String) -> &mut TableCounts {
        self.tables.entry(name).or_default()
    }

    pub fn file(&mut self, number: u32) -> &mut FileTally {
        self.files.entry(number).or_default()
    }

    /// Notes that all of it so far is of one file, if the import is a set.
    pub fn assign_to(&mut self, file: Option<u32>) {
        let Self { chunks_committed, staged, committed, filtered, counts, decimals, .. } = *self;
        let own = FileTally { chunks_committed, staged, committed, filtered, counts, decimals };
        self.files.extend(file.map(|file| (file, own)));
    }

    pub fn count_rejects(&mut self, rejects: &[Reject]) {
        self.counts.rejected += rejects.len() as u64;
        for file in rejects.iter().filter_map(|reject| reject.file_number) {
            self.file(file).counts.rejected += 1;
        }
    }

    /// What is left of it once its writes have been rolled back.
    pub fn only_rejects(&self) -> Self {
        let of = |counts: Counts| Counts { rejected: counts.rejected, ..Counts::default() };
        let files = self
            .files
            .iter()
            .map(|(&file, own)| (file, FileTally { counts: of(own.counts), ..FileTally::default() }));
        Self { counts: of(self.counts), files: files.collect(), ..Self::default() }
    }

    pub fn spend(&mut self, task: impl Into<String>, time: Duration) {
        *self.micros.entry(task.into()).or_default() += u64::try_from(time.as_micros()).unwrap_or_default();
    }

    pub fn saw_id(&mut self, sequence: String, id: i64) {
        let highest = self.highest_ids.entry(sequence).or_insert(id);
        *highest = id.max(*highest);
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.chunks_staged += other.chunks_staged;
        self.chunks_committed += other.chunks_committed;
        self.bytes_staged += other.bytes_staged;
        self.staged += other.staged;
        self.committed += other.committed;
        self.filtered += other.filtered;
        self.counts += other.counts;
        self.decimals += other.decimals;
        for (file, theirs) in other.files {
            *self.file(file) += theirs;
        }
        for (name, theirs) in other.tables {
            *self.table(name) += theirs;
        }
        for (name, theirs) in other.cascades {
            *self.cascades.entry(name).or_default() += theirs;
        }
        for (name, rows) in other.undeleted {
            *self.undeleted.entry(name).or_default() += rows;
        }
        self.journal += other.journal;
        for (name, theirs) in other.lookups {
            let ours = self.lookups.entry(name).or_default();
            ours.matched += theirs.matched;
            ours.created += theirs.created;
            ours.missing += theirs.missing;
        }
        for (column, values) in other.truncated {
            *self.truncated.entry(column).or_default() += values;
        }
        for field in other.dropped {
            if self.dropped.len() < MOST_DROPPED && !self.dropped.contains(&field) {
                self.dropped.push(field);
            }
        }
        for (sequence, id) in other.highest_ids {
            self.saw_id(sequence, id);
        }
        for (task, micros) in other.micros {
            *self.micros.entry(task).or_default() += micros;
        }
    }
}
