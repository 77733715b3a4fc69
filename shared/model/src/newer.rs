//! What `newer` needs of the key, which a target may name or leave to each file.

use crate::names::shown;
use crate::plan::{Matching, Node};
use crate::{Code, Notice};

impl Node {
    /// Once the key is chosen.
    pub fn check_newer(&self) -> Result<(), Notice> {
        match self.newer {
            Some(_) if self.matching == Matching::Append => {
                Err(Notice::new(Code::NoKey, self.newer_without_key()))
            }
            Some(column) if self.is_in_key(column) => {
                Err(Notice::new(Code::NoKey, self.newer_in_key(column)))
            }
            _ => Ok(()),
        }
    }

    pub fn newer_without_key(&self) -> String {
        format!(
            "newer compares a record with its stored row, and there is no key to find one in {} by. Name the columns \
             of a unique index in key, and have them in the file.",
            self.table.name
        )
    }

    pub fn newer_in_key(&self, column: usize) -> String {
        format!(
            "newer cannot compare {}: it is in the key, which says which row a record is, and not how new. Name a key \
             without it.",
            shown(&self.table.columns[column].name)
        )
    }
}
