//! What plans record of sets.

use serde::{Deserialize, Serialize};

use crate::catalog::Name;
use crate::target::Target;

/// A set as it was when its import was accepted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definition {
    /// Its tables are the targets, in place of `members`.
    pub schema: Option<String>,
    pub members: Vec<Member>,
    /// They override each target's.
    pub options: Vec<(String, String)>,
}

/// One of a stored set's targets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub patterns: Vec<String>,
    pub target: Target,
}

/// What a run has to do with the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunPlan {
    pub number: u32,
    /// The root's columns that are written only once all the tables of its cycle have their rows.
    pub withheld: Vec<usize>,
    /// By which other records name its own.
    pub referred: Vec<LinkEnd>,
    /// By which its records name others.
    pub referring: Vec<LinkEnd>,
    /// The later runs whose rows its deletes may reach through a table that has no file.
    #[serde(default)]
    pub reaches: Vec<u32>,
}

/// The columns at one end of a foreign key or a lookup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkEnd {
    /// The same at both ends.
    pub link: u32,
    pub node: usize,
    pub columns: Vec<usize>,
    pub ignores_case: bool,
    /// At the referring end of a foreign key.
    pub constraint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeferredKey {
    pub table: Name,
    pub name: String,
    pub columns: Vec<String>,
}
