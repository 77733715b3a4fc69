//! What an import does, and how it commits.

use uuid::Uuid;

use crate::ImportId;
use crate::import::KindName;
use crate::options::{Mode, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImportKind {
    pub task: Task,
    pub transactions: Transactions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Writes the records of a file.
    Load { original: Uuid },
    /// Also deletes the rows that the file lacks.
    Mirror { original: Uuid },
    /// Deletes the rows that another import inserted.
    Remove { import: ImportId },
    /// Takes back what another import's journal holds.
    Undo { import: ImportId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transactions {
    /// One for each chunk, side by side, and then one for `finalize`.
    PerChunk,
    /// One for everything, as one work item.
    Single,
    /// A single one that is rolled back.
    DryRun,
}

impl Task {
    /// The file to cut and stage, if there is one.
    pub fn original(self) -> Option<Uuid> {
        match self {
            Self::Load { original } | Self::Mirror { original } => Some(original),
            Self::Remove { .. } | Self::Undo { .. } => None,
        }
    }

    pub fn removal_of(self) -> Option<ImportId> {
        if let Self::Remove { import } = self { Some(import) } else { None }
    }

    pub fn undo_of(self) -> Option<ImportId> {
        if let Self::Undo { import } = self { Some(import) } else { None }
    }
}

impl ImportKind {
    /// Whether a file is loaded or mirrored is for the options to say.
    ///
    /// `needs_single` is for a reason that the options do not show, such as the plan's.
    pub fn new(task: Task, options: &Options, needs_single: bool) -> Self {
        let task = match task.original() {
            Some(original) if options.mode() == Mode::Mirror => Task::Mirror { original },
            Some(original) => Task::Load { original },
            None => task,
        };
        let transactions = match task {
            _ if options.is_dry_run() => Transactions::DryRun,
            Task::Load { .. } if !options.is_atomic() && !needs_single => Transactions::PerChunk,
            _ => Transactions::Single,
        };
        Self { task, transactions }
    }

    pub fn name(self) -> KindName {
        match self.task {
            _ if !self.is_kept() => KindName::DryRun,
            Task::Load { .. } | Task::Mirror { .. } => KindName::Import,
            Task::Remove { .. } => KindName::Removal,
            Task::Undo { .. } => KindName::Undo,
        }
    }

    pub fn is_per_chunk(self) -> bool {
        self.transactions == Transactions::PerChunk
    }

    /// Whether what it writes is meant to stay.
    pub fn is_kept(self) -> bool {
        self.transactions != Transactions::DryRun
    }
}
