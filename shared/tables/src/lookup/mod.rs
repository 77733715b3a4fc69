//! From names to ids.

mod create;
mod locks;
mod names;
mod needs;
mod parts;
mod query;
mod uses;

use std::collections::BTreeMap;

use model::cells::Cells;

pub use self::locks::{reserve_names, use_names};
pub use self::names::{Meaning, Names, Outlook};
pub use self::needs::Needs;
pub use self::parts::{pack_names, unpack};
pub use self::query::{Asked, in_scope};
pub use self::uses::{Site, Trouble, Use, lookup_at};

/// What the names of some records mean, before those are written.
#[derive(Default)]
pub struct Lookups {
    pub all: Vec<Names>,
    pub needs: Needs,
    /// For a column of ids, those drawn ahead for new rows, by the batch's rows.
    pub drawn: BTreeMap<Site, Cells>,
}

impl Lookups {
    /// Each column of a node that has a lookup, with its names.
    pub fn of(&self, node: usize) -> impl Iterator<Item = (usize, &Names)> + Send {
        self.all.iter().filter(move |names| names.site.0 == node).map(|names| (names.site.1, names))
    }
}
