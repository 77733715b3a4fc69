//! Who runs an import.

use serde::Deserialize;
use uuid::Uuid;

/// A process works only on the imports of its own owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged)]
pub enum Owner {
    /// Every `serve`, together. They have a broker and heartbeats, and others go on where one dies.
    Servers,
    /// A command that is its own services. No message reaches it, and its imports fail if it dies.
    Command(Uuid),
}

impl Owner {
    /// As the ledger has it.
    pub(crate) fn id(self) -> Option<Uuid> {
        if let Self::Command(id) = self { Some(id) } else { None }
    }
}
