//! Sending the webhooks' outbox. Each webhook has its own share of attempts at once, so a slow one holds up no other.

mod attempt;

use std::collections::HashMap;
use std::time::Duration;

use ledger::Ledger;
use ledger::webhooks::deliveries::{self, Outcome};
use lifecycle::{Backoff, causes};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use self::attempt::{Sender, TIMEOUT};

/// For each webhook, in each coordinator.
const AT_ONCE: u32 = 8;
const LEASE: Duration = TIMEOUT.saturating_add(Duration::from_secs(5));
/// How often retries are looked for, while any is to come.
const TICK: Duration = Duration::from_millis(500);

/// `ended` is told when an import has.
pub async fn send_for_ever(ledger: &Ledger, ended: &Notify, poll: Duration) {
    let (sender, mut backoff) = (Sender::default(), Backoff::default());
    let (mut running, mut webhooks, mut outcomes) =
        (JoinSet::new(), HashMap::<_, String>::new(), Vec::<Outcome>::new());
    loop {
        let busy: Vec<_> = webhooks.values().map(String::as_str).collect();
        let stepping = ledger.transact(async |db| {
            if !outcomes.is_empty() {
                deliveries::note(db, &outcomes).await?;
            }
            let is_pending = deliveries::is_any_pending(db).await?;
            let due =
                if is_pending { deliveries::lease(db, AT_ONCE, &busy, LEASE).await? } else { Vec::new() };
            Ok::<_, sqlx::Error>((due, is_pending))
        });
        let (due, is_pending) = match stepping.await {
            Ok(found) => found,
            Err(error) => {
                tracing::warn!(error = causes(&error), "could not read the webhooks' outbox");
                backoff.pause().await;
                continue;
            }
        };
        (outcomes, backoff) = Default::default();
        for delivery in due {
            let webhook = delivery.webhook.clone();
            webhooks.insert(running.spawn(sender.clone().attempt(delivery)).id(), webhook);
        }
        let first = tokio::select! {
            Some(first) = running.join_next_with_id() => Some(first),
            () = ended.notified() => None,
            () = tokio::time::sleep(if is_pending { TICK } else { poll }) => None,
        };
        for joined in first.into_iter().chain(std::iter::from_fn(|| running.try_join_next_with_id())) {
            webhooks.remove(&joined.as_ref().map_or_else(|panic| panic.id(), |(id, _)| *id));
            outcomes.extend(joined.map(|(_, outcome)| outcome));
        }
    }
}
