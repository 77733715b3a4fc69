//! What the services say to each other. Any message may be lost, repeated, late or out of order.

use serde::{Deserialize, Serialize};

use crate::ImportId;
use crate::chunk::Chunk;

/// Work for a consumer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    Stage(ImportId, Chunk),
    Commit(ImportId, Item),
}

impl Work {
    pub fn import(&self) -> ImportId {
        let (Self::Stage(import, _) | Self::Commit(import, _)) = self;
        *import
    }
}

/// What one transaction commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Chunk(u32),
    /// All of an import that is not committed chunk by chunk.
    #[serde(rename = "whole")]
    SingleTransaction,
    /// The target's `finalize`, after chunks that were committed one by one.
    Finalize,
}

/// A hint to look at an import in the ledger again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// There may be something for a coordinator to do.
    Worked(ImportId),
    /// A coordinator has changed the import: for those who watch it.
    Changed(ImportId),
}
