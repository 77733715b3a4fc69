//! The waits that an import cannot note itself, since the service that would do so is the one that is missing.

use ledger::{Entry, Ledger, Owner, fleet, owners, progress};
use lifecycle::causes;
use model::import::{WaitReason, Waiting};
use sqlx::PgConnection;

fn want_of_coordinator() -> Waiting {
    fleet::want_of_role(WaitReason::NoCoordinator, "coordinator")
}

/// If an import is open and a service is missing, that is what it waits for.
pub async fn explain(connection: &mut PgConnection, entries: &mut [Entry]) -> sqlx::Result<()> {
    for entry in entries.iter_mut() {
        if owners::is_abandoned(connection, entry).await? {
            let message = "The command that ran this import has died. Cancel it, or import the file again.";
            entry.waiting = Some(Waiting::new(WaitReason::NoCoordinator, message));
        }
    }
    let needs_fleet = |entry: &Entry| !entry.status.has_ended() && entry.owner == Owner::Servers;
    if !entries.iter().any(needs_fleet) {
        return Ok(());
    }
    let obstacle = fleet::alive(connection).await?.obstacle(connection).await?;
    for entry in entries.iter_mut().filter(|entry| needs_fleet(entry)) {
        // The fleet may have mended since it was noted.
        let is_stale = |noted: &Waiting| {
            matches!(noted.reason, WaitReason::NoConsumer | WaitReason::BrokerDown)
                || *noted == want_of_coordinator()
        };
        entry.waiting = obstacle.clone().or(entry.waiting.take().filter(|noted| !is_stale(noted)));
    }
    Ok(())
}

/// Keeps the ledger told while there is no coordinator, so that imports' timings have that wait.
pub async fn time_want_of_coordinator(ledger: &Ledger) {
    if ledger.owner != Owner::Servers {
        return;
    }
    let waiting = want_of_coordinator();
    loop {
        tokio::time::sleep(fleet::HEARTBEAT).await;
        let noting = ledger.transact(async |db| {
            let holds = fleet::alive(db).await?.lack().as_ref() == Some(&waiting);
            progress::note_for_all(db, &waiting, holds).await
        });
        if let Err(error) = noting.await {
            tracing::debug!(error = causes(&error), "could not look for a coordinator");
        }
    }
}
