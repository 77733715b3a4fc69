//! What all the writes of one import have in common.

use model::ImportId;
use model::options::Options;
use model::plan::Plan;

use crate::deferral::Deferral;

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub import: ImportId,
    /// Conflicts that functions raise have had their time to pass. One is now its record's fault.
    pub is_last_try: bool,
    /// While the tables of a cycle are written.
    pub deferral: Option<&'a Deferral>,
}
