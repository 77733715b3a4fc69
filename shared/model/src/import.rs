//! An import as clients see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::Notice;
use crate::meta::Meta;
use crate::options::Options;
use crate::tally::{Counts, LookupCounts, TableCounts};

pub type ImportId = uuid::Uuid;
pub type Params = BTreeMap<String, String>;

/// An import's kind as clients see it. A dry run of anything is `dry_run`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KindName {
    #[default]
    Import,
    DryRun,
    Removal,
    Undo,
}

/// Declared in the order in which an import moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[derive(Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Queued,
    Staging,
    Committing,
    Finishing,
    Completed,
    Failed,
    Cancelled,
}

impl Status {
    pub fn has_ended(self) -> bool {
        self >= Self::Completed
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    NoConsumer,
    NoCoordinator,
    NoConnection,
    BrokerDown,
    EarlierImport,
    ConsumersBusy,
    Lock,
    Retry,
    Paused,
    MaxRate,
    ReplicaLag,
    Throttled,
}

/// Why an import does not move.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Waiting {
    pub reason: WaitReason,
    pub message: String,
}

impl Waiting {
    pub fn new(reason: WaitReason, message: impl Into<String>) -> Self {
        Self { reason, message: crate::names::storable(message.into()) }
    }
}

/// Records dealt with so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    /// Null until the whole file has been cut.
    pub total: Option<u64>,
    pub staged: u64,
    pub committed: u64,
}

/// One of a set's files.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ImportFile {
    /// Its path in the archive, or the name of its sheet.
    pub name: String,
    pub target: String,
    pub progress: Progress,
    pub counts: Counts,
}

/// One file, or a set of them, on its way into the database.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Import {
    #[schema(value_type = uuid::Uuid)]
    pub id: ImportId,
    #[serde(default)]
    #[schema(required)]
    pub kind: KindName,
    pub target: String,
    /// Null where the target was inferred from a table or a schema.
    pub target_version: Option<i32>,
    pub client: String,
    pub filename: Option<String>,
    pub status: Status,
    pub progress: Progress,
    pub waiting: Option<Waiting>,
    /// A cancel has been asked for, and is yet to end it.
    #[serde(default)]
    #[schema(required)]
    pub cancel_requested: bool,
    /// It commits everything or nothing, whether its options or its table call for that.
    #[serde(default)]
    #[schema(required)]
    pub single_transaction: bool,
    /// It is of several files.
    #[serde(default)]
    #[schema(required)]
    pub set: bool,
    pub counts: Counts,
    /// A set's, in the order in which they commit, once they have been read. A listing leaves them out.
    #[serde(default)]
    pub files: Vec<ImportFile>,
    pub tables: BTreeMap<String, TableCounts>,
    pub lookups: BTreeMap<String, LookupCounts>,
    #[schema(value_type = Object)]
    pub options: Options,
    #[schema(value_type = BTreeMap<String, String>)]
    pub params: Params,
    /// The caller's own labels.
    #[serde(default)]
    #[schema(required, value_type = BTreeMap<String, String>)]
    pub meta: Meta,
    /// The first hundred fields whose values went into no column, of the records staged so far.
    #[serde(default)]
    #[schema(required)]
    pub dropped_fields: Vec<String>,
    pub warnings: Vec<Notice>,
    pub error: Option<Notice>,
    pub timings_ms: BTreeMap<String, u64>,
    /// Opens the import's server-sent events with no token, so it is a secret. It has no key in an event, nor if
    /// a ticket made the import.
    pub events_url: String,
    #[schema(value_type = Option<uuid::Uuid>)]
    pub retry_of: Option<ImportId>,
    #[schema(value_type = Option<uuid::Uuid>)]
    pub removal_of: Option<ImportId>,
    #[schema(value_type = Option<uuid::Uuid>)]
    pub undo_of: Option<ImportId>,
    #[schema(value_type = Option<uuid::Uuid>)]
    pub repair_of: Option<ImportId>,
    /// It has ended, is no dry run, still has its journal, and has not been undone in full.
    #[serde(default)]
    #[schema(required)]
    pub undoable: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Timestamp>,
}
