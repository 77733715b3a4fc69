//! How often a piece of work may fail, in each way that might pass, before its import does.

use model::Notice;
use postgres::Fault;

use crate::error::Error;

const ATTEMPTS: u32 = 3;
/// With the pauses between them, a few seconds.
const RAISED_CONFLICTS: u32 = 8;
/// Each with the database up just afterwards, which no outage would allow.
const LOST_SESSIONS: u32 = 12;

#[derive(Default)]
pub struct Tries {
    attempts: u32,
    raised_conflicts: u32,
    lost_sessions: u32,
}

impl Tries {
    /// Whether a conflict that a function raises is now to be taken as its answer.
    pub fn is_last(&self) -> bool {
        self.raised_conflicts + 1 >= RAISED_CONFLICTS
    }

    /// Counts a failure, and gives the import's error if it was the last of its kind to be allowed.
    pub fn spend(&mut self, error: &Error) -> Option<Notice> {
        let (count, most, notice) = match error.fault() {
            Fault::Import(notice) => return Some(notice),
            Fault::Conflict => return None,
            Fault::Attempt(notice) => (&mut self.attempts, ATTEMPTS, notice),
            Fault::RaisedConflict(notice) => (&mut self.raised_conflicts, RAISED_CONFLICTS, notice),
            Fault::Outage => {
                let Error::Database(error) = error else { return None };
                (&mut self.lost_sessions, LOST_SESSIONS, postgres::lost_session(error)?)
            }
        };
        *count += 1;
        (*count >= most).then_some(notice)
    }

    /// The database is down for other work too.
    pub fn excuse_lost_sessions(&mut self) {
        self.lost_sessions = 0;
    }
}
