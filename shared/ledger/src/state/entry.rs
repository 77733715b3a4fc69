//! An import's row, and what clients see of it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use model::event::Event;
use model::import::{Progress, WaitReason, Waiting};
use model::kind::{ImportKind, Task};
use model::meta::Meta;
use model::options::Options;
use model::set::File;
use model::tally::Tally;
use model::{Code, Import, ImportId, Notice, Params, Status};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Owner;

/// What was asked for, kept so that a retry can ask again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// Given in place of a target.
    pub table: Option<String>,
    /// Likewise, for a set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub options: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Meta::is_empty")]
    pub meta: Meta,
    /// For a ticket's repair: how many rejects there are to fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most_fixes: Option<u64>,
}

impl Request {
    /// Whether it does without a stored target, as only the admin may.
    pub fn is_direct(&self) -> bool {
        self.table.is_some() || self.schema.is_some()
    }
}

/// What has become of an import's journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalState {
    Kept,
    Expired,
    Erased,
}

/// The migration says what each column means.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    pub id: ImportId,
    pub revision: u64,
    plan_version: u32,
    pub client: String,
    pub ticket: Option<Uuid>,
    pub target: String,
    pub target_version: Option<i32>,
    pub filename: Option<String>,
    original: Option<Uuid>,
    pub bytes: u64,
    pub request: Request,
    #[serde(deserialize_with = "crate::json::exactly")]
    pub options: Options,
    pub params: Params,
    pub retry_of: Option<ImportId>,
    removal_of: Option<ImportId>,
    undo_of: Option<ImportId>,
    pub repair_of: Option<ImportId>,
    pub journal: Option<JournalState>,
    pub undone_by: Option<ImportId>,
    #[serde(default)]
    pub(crate) undone: bool,
    pub owner: Owner,
    pub lane: Option<String>,
    pub lanes: Option<Vec<String>>,
    /// Empty until [`files::attach`](crate::files::attach) has read them.
    #[serde(skip)]
    pub files: Arc<[File]>,
    pub events_key: Uuid,
    pub traceparent: Option<String>,
    pub status: Status,
    pub stop: Option<Status>,
    pub total: Option<u64>,
    pub chunks: Option<u32>,
    #[serde(rename = "duplicates_settled")]
    pub duplicates_found: bool,
    #[serde(rename = "whole")]
    is_single_transaction: bool,
    pub dispatched: u32,
    /// The records that a single transaction has written so far.
    #[serde(rename = "whole_progress")]
    pub uncommitted: u64,
    /// Its single transaction has committed, so it is too late to stop it.
    #[serde(rename = "sealed")]
    pub has_committed: bool,
    pub tally: Tally,
    pub warnings: Vec<Notice>,
    pub waiting: Option<Waiting>,
    pub hold: Option<Waiting>,
    #[serde(default)]
    pub handed_back: Vec<u32>,
    pub paced_until: Option<Timestamp>,
    #[serde(default)]
    pub restaging: bool,
    pub waiting_at: Option<Timestamp>,
    pub waits: BTreeMap<String, u64>,
    pub error: Option<Notice>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub committing_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// The columns that hold stand-ins. No work is done for such an import.
    #[serde(skip)]
    pub unreadable: Vec<String>,
}

impl Entry {
    pub fn kind(&self) -> ImportKind {
        let task = match (self.removal_of, self.undo_of) {
            (Some(import), _) => Task::Remove { import },
            (_, Some(import)) => Task::Undo { import },
            _ => Task::Load { original: self.original.unwrap_or_default() },
        };
        ImportKind::new(task, &self.options, self.is_single_transaction)
    }

    /// Or the undo of one.
    pub fn is_set(&self) -> bool {
        self.lanes.is_some()
    }

    /// The chunks of each of its runs, with their number of records. A set's files must have been attached.
    pub fn runs(&self) -> Vec<(Range<u32>, u64)> {
        if !self.is_set() {
            return vec![(0..self.chunks.unwrap_or_default(), self.total.unwrap_or_default())];
        }
        let run = |files: &[File]| {
            let chunks: u32 = files.iter().map(|file| file.chunks).sum();
            (
                files[0].first_chunk..files[0].first_chunk + chunks,
                files.iter().filter_map(|file| file.records).sum(),
            )
        };
        self.files.chunk_by(|one, other| one.run == other.run).map(run).collect()
    }

    pub fn has_journal(&self) -> bool {
        self.journal == Some(JournalState::Kept) && self.tally.journal.gap.is_none()
    }

    /// Whether only a newer release knows how to run it.
    pub fn is_newer(&self) -> bool {
        self.plan_version > model::version::PLAN
    }

    /// Whether work for this status may still be done.
    pub fn is_in(&self, status: Status) -> bool {
        self.status == status && self.stop.is_none() && self.unreadable.is_empty()
    }

    /// Whether chunks may be staged, for the first time or again.
    pub fn takes_chunks(&self) -> bool {
        self.is_in(Status::Staging) || self.restaging && self.is_in(Status::Committing)
    }

    /// Whether no commit may begin for now.
    pub fn is_on_hold(&self) -> bool {
        self.hold.is_some() || self.restaging
    }

    pub fn is_paused(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.reason == WaitReason::Paused)
    }

    /// Why it waits, as clients are told.
    pub fn wait(&self) -> Option<&Waiting> {
        self.hold.as_ref().or(self.waiting.as_ref()).filter(|_| !self.status.has_ended())
    }

    pub fn is_staged(&self) -> bool {
        self.chunks == Some(self.tally.chunks_staged)
    }

    /// The error for having too many rejects, with those of a tally that has not been added yet.
    ///
    /// Records that the filter left out do not count.
    pub fn too_many_rejects(&self, more: &Tally) -> Option<Notice> {
        let rejected = self.tally.counts.rejected + more.counts.rejected;
        let total = self.total.map(|total| total.saturating_sub(self.tally.filtered));
        // An undo that leaves every row alone has done what it should.
        let error = self.options.too_many_rejects(rejected, total);
        let error = error.filter(|error| self.undo_of.is_none() || error.code != Code::AllRejected);
        error.or_else(|| model::set::too_many_rejects(&self.files, &more.files))
    }

    /// The error for a ticket's repair that would be a second import.
    pub fn too_many_fixes(&self) -> Option<Notice> {
        let most = self.request.most_fixes.filter(|&most| self.total.is_some_and(|total| total > most))?;
        let message =
            format!("The file has more records than the {most} that were rejected. Send only those.");
        Some(Notice::new(Code::TooManyFixes, message))
    }

    /// Why its rejects cannot be imported by themselves, if they cannot.
    pub fn repair_obstacle(&self) -> Option<Notice> {
        let is_all_rejected = self.error.as_ref().is_some_and(|error| error.code == Code::AllRejected);
        let message = match () {
            () if self.original.is_none() || self.tally.counts.rejected == 0 => {
                "The import has no rejected record to fix."
            }
            () if !self.kind().is_kept() || self.status != Status::Completed && !is_all_rejected => {
                "The import's other records have not all been written. Fix the file itself, and import all of it."
            }
            () => return self.follow_up_obstacle(),
        };
        self.follow_up_obstacle().or_else(|| Some(Notice::new(Code::NotRepairable, message)))
    }

    pub fn event(&self) -> Event {
        Event::new(self.import(), self.revision)
    }

    pub fn import(&self) -> Import {
        let (tally, ended) = (&self.tally, self.status.has_ended());
        // What a single transaction has reported on its way is undone unless it reaches the tally.
        let uncommitted = if ended { 0 } else { self.uncommitted };
        Import {
            id: self.id,
            kind: self.kind().name(),
            target: self.target.clone(),
            target_version: self.target_version,
            client: self.client.clone(),
            filename: self.filename.clone(),
            status: self.status,
            progress: Progress {
                total: self.total,
                // An undo's records are in the journal from the start.
                staged: self.undo_of.and(self.total).unwrap_or(tally.staged),
                committed: tally.committed.max(uncommitted),
            },
            waiting: self.wait().cloned(),
            cancel_requested: !ended && self.stop == Some(Status::Cancelled),
            single_transaction: !self.kind().is_per_chunk(),
            set: self.is_set(),
            counts: tally.counts.out_of(self.total.unwrap_or(tally.staged)),
            files: self.files.iter().scan(uncommitted, |left, file| Some(file.shown(left))).collect(),
            tables: tally.tables.clone(),
            lookups: tally.lookups.clone(),
            options: self.options.clone(),
            params: self.params.clone(),
            meta: self.request.meta.clone(),
            dropped_fields: tally.dropped.clone(),
            warnings: self.warnings.iter().cloned().chain(tally.warnings()).collect(),
            error: self.error.clone().filter(|_| ended),
            timings_ms: self.timings_ms(),
            events_url: self.events_url(),
            retry_of: self.retry_of,
            removal_of: self.removal_of,
            undo_of: self.undo_of,
            repair_of: self.repair_of,
            undoable: self.undo_obstacle().is_none(),
            created_at: self.created_at,
            updated_at: self.updated_at,
            finished_at: self.finished_at,
        }
    }

    /// The key would outlive a ticket.
    fn events_url(&self) -> String {
        let key =
            if self.ticket.is_some() { String::new() } else { format!("?key={}", self.events_key.simple()) };
        format!("/v1/imports/{}/events{key}", self.id)
    }

    /// The phases and past waits by the clock, then the time that workers spent on each task, summed over chunks.
    fn timings_ms(&self) -> BTreeMap<String, u64> {
        let now = self.finished_at.unwrap_or(self.updated_at.max(self.waiting_at.unwrap_or_default()));
        let phases = [
            ("staging", Some(self.created_at), self.committing_at.unwrap_or(now)),
            ("committing", self.committing_at, now),
            ("total", Some(self.created_at), now),
        ];
        let phases = phases.into_iter().filter_map(|(name, start, end)| {
            Some((name.to_owned(), u64::try_from(end.duration_since(start?).as_millis()).unwrap_or_default()))
        });
        let waits = self.waits.iter().map(|(reason, millis)| (format!("wait {reason}"), *millis));
        let work = self.tally.micros.iter().map(|(task, micros)| (task.clone(), micros / 1000));
        phases.chain(waits).chain(work).collect()
    }
}
