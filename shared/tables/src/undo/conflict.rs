//! Why an undo leaves a record alone.

use model::catalog::Name;
use model::reject::Code;
use sqlx::postgres::PgDatabaseError;

use crate::refusal::Refusal;

pub struct Conflict {
    /// A place in the page's records.
    pub record: usize,
    /// The row at fault, where it is known.
    pub row: Option<Spot>,
    pub cause: Cause,
}

/// Where a row stands on its page.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub step: usize,
    pub part: usize,
    pub row: usize,
}

#[derive(Clone)]
pub enum Cause {
    /// In these columns.
    Changed(Vec<usize>),
    Gone,
    /// The deleted row's identity is that of another now, which differs in these columns.
    Replaced(Vec<usize>),
    /// Another row holds the deleted row's values in the unique index at this place.
    Clashes(usize),
    /// By a row of this table.
    Referenced(Name),
    /// The statement passed over the row.
    HeldBack,
    /// A trigger set these columns to other than their old values.
    Rewritten(Vec<usize>),
    /// The object whose key this column had is no longer in its store.
    Swept {
        table: Name,
        column: String,
    },
    Refused {
        code: Code,
        constraint: Option<String>,
        message: String,
    },
}

impl Cause {
    pub fn of(refusal: &PgDatabaseError) -> Self {
        let refusal = Refusal::from(refusal);
        let code = match refusal.code() {
            Code::ForeignKey if refusal.is_about_referrers() => Code::Referenced,
            code => code,
        };
        Self::Refused { code, message: refusal.said(), constraint: refusal.constraint }
    }

    pub fn code(&self) -> Code {
        match self {
            Self::Changed(_) | Self::Gone | Self::Replaced(_) => Code::ChangedSince,
            Self::Clashes(_) => Code::Unique,
            Self::Referenced(_) => Code::Referenced,
            Self::HeldBack | Self::Rewritten(_) => Code::Trigger,
            Self::Swept { .. } => Code::MissingAttachment,
            Self::Refused { code, .. } => *code,
        }
    }

    /// Whether it lies in another row.
    pub fn may_yield(&self) -> bool {
        matches!(self.code(), Code::Unique | Code::Exclusion | Code::Referenced | Code::ForeignKey)
    }
}
