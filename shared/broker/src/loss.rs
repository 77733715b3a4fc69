//! Telling work that the broker has lost from work that only waits.

use crate::{Broker, Queue};

/// How likely it is that an import's messages have been lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    #[default]
    None,
    /// It may be waiting for a lock.
    Quiet,
    /// Lost, unless they are still on the queue.
    Stalled,
    /// Lost even so, as a busy queue is never empty.
    Starved,
    Lost,
}

impl Suspicion {
    /// For an import that has not moved for this many intervals of the safety net.
    pub fn after(quiet_polls: f64) -> Self {
        match quiet_polls {
            ..2.0 => Self::Quiet,
            ..30.0 => Self::Stalled,
            _ => Self::Starved,
        }
    }
}

impl Broker {
    /// Whether to send again what was sent to this queue. It may ask the broker, which can be slow to answer.
    pub async fn seems_to_have_lost(&self, queue: Queue, suspicion: Suspicion) -> bool {
        match suspicion {
            Suspicion::None | Suspicion::Quiet => false,
            Suspicion::Stalled | Suspicion::Starved => self.backlog(queue).await.is_ok_and(|backlog| {
                backlog.ready == 0 || suspicion == Suspicion::Starved && backlog.consumers > 0
            }),
            Suspicion::Lost => true,
        }
    }
}
