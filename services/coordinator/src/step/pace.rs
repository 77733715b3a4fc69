//! `max_rate`: how many chunks the time that has passed has earned.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use ledger::Entry;

/// Time that went unused counts only for this long, so that no burst follows a wait.
const SLACK: SignedDuration = SignedDuration::from_millis(250);

#[derive(Debug, PartialEq)]
pub struct Allowed {
    pub chunks: usize,
    pub paced_until: Timestamp,
    /// Until one more has been earned.
    pub wait: Duration,
}

/// The time that each of its chunks must earn. None if nothing limits it.
pub fn time_per_chunk(entry: &Entry) -> Option<SignedDuration> {
    let rate = entry.options.max_rate.filter(|_| entry.kind().is_per_chunk())?;
    let records = entry.total? as f64 / f64::from(entry.chunks?);
    SignedDuration::try_from_secs_f64(records / f64::from(rate)).ok()
}

/// A chunk is earned before it is sent, so the average is never above the rate.
pub fn allow(wanted: usize, each: SignedDuration, paced_until: Timestamp, now: Timestamp) -> Allowed {
    let earned = now.duration_since(paced_until).min(each + SLACK);
    let chunks = (earned.div_duration_f64(each) as usize).min(wanted);
    let left = earned - each * chunks as i32;
    let paced_until = now.checked_sub(left).unwrap_or(now);
    Allowed { chunks, paced_until, wait: (each - left).try_into().unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_are_earned_one_by_one_and_a_long_wait_earns_no_burst() {
        let at = |millis| Timestamp::from_millisecond(millis).unwrap();
        let allowed = |wanted, paced_until, now| {
            let allowed = allow(wanted, SignedDuration::from_millis(100), at(paced_until), at(now));
            (allowed.chunks, allowed.paced_until.as_millisecond(), allowed.wait.as_millis())
        };
        assert_eq!(allowed(9, 0, 40), (0, 0, 60));
        assert_eq!(allowed(9, 0, 230), (2, 200, 70));
        assert_eq!(allowed(1, 0, 230), (1, 100, 0));
        assert_eq!(allowed(9, 0, 60_000), (3, 59_950, 50));
    }
}
