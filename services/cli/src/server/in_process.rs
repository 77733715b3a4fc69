//! The three services inside a client command. Requests reach the API as function calls: nothing listens.

use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::body::Body;
use axum::http::{HeaderValue, Request, Response, header};
use broker::Broker;
use clap::Parser;
use consumer::Consumer;
use coordinator::Coordinator;
use ingest::Ingest;
use ledger::owners::{self, Presence};
use ledger::purge::Retention;
use ledger::{Ledger, imports};
use lifecycle::{Shutdown, causes};
use model::ImportId;
use store::Store;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;
use uuid::Uuid;

use super::database::{connect_migrated, open_ledger};
use super::originals::Originals;
use super::roles::{consumer, ingest_settings};
use super::settings::Tuning;

/// The longest wait for a goodbye from the services or the database.
const PARTING: Duration = Duration::from_secs(2);

/// The tuning of `serve`, from its variables alone.
#[derive(Parser)]
struct Environment {
    #[command(flatten)]
    tuning: Tuning,
}

pub struct InProcess {
    router: Router,
    authorization: HeaderValue,
    ledger: Ledger,
    store: Store,
    originals: Option<Originals>,
    retention: Retention,
    shutdown: Shutdown,
    services: TaskTracker,
}

impl InProcess {
    pub async fn start(database_url: &str, store_url: Option<&str>) -> anyhow::Result<Self> {
        let Environment { tuning } = Environment::try_parse_from(["longshore"]).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().next().unwrap_or_default().trim_start_matches("error: ");
            anyhow::anyhow!("a LONGSHORE_ variable is wrong: {reason}")
        })?;
        if std::env::var_os("LONGSHORE_LOG").is_some() {
            telemetry::logs::start(None);
        }
        let (originals, store) = match store_url {
            Some(url) => (None, Store::open(url).context("cannot use LONGSHORE_STORE_URL")?),
            None => Originals::open().map(|(originals, store)| (Some(originals), store))?,
        };

        // One pool, as opening connections is most of what a small import costs.
        let most = Ingest::CONNECTIONS + Consumer::connections(tuning.concurrency) + Coordinator::CONNECTIONS;
        let owner = Uuid::new_v4();
        let ledger = open_ledger(database_url, "in-process", most, tuning.worker_timeout)?;
        let ledger = ledger.of_command(owner, tuning.concurrency.into());
        super::database_url::print_warnings(database_url);
        let warming = ledger.clone();
        tokio::spawn(async move {
            let warm = || warming.transact(async |_| Ok::<_, sqlx::Error>(()));
            drop(tokio::join!(warm(), warm()));
        });
        let presence = Presence::take(connect_migrated(&ledger).await?, owner).await;
        let presence = presence.context("cannot use the database")?;

        let (broker, shutdown, services) = (Broker::memory(), Shutdown::new(), TaskTracker::new());
        services.spawn(stay_present(presence, ledger.clone(), tuning.poll_interval, shutdown.clone()));
        end_abandoned(&ledger).await;
        let token = Uuid::new_v4().simple().to_string();
        let authorization = HeaderValue::try_from(format!("Bearer {token}"))?;
        let api = ledger.with_timeout(tuning.api_timeout);
        let ingest = Ingest::new(ingest_settings(&tuning, token, api, &broker, store.clone(), &shutdown));
        let consumer = consumer(&tuning, ledger.clone(), &broker);
        let coordinator = Coordinator {
            ledger: ledger.clone(),
            broker,
            poll: tuning.poll_interval,
            brakes: tuning.brakes(),
            housekeeping: None,
        };
        services.spawn(ingest.clone().run());
        services.spawn(consumer.run(shutdown.clone()));
        services.spawn(coordinator.run(shutdown.clone()));
        services.close();
        let (router, retention) = (ingest.router(), tuning.retention());
        Ok(Self { router, authorization, ledger, store, originals, retention, shutdown, services })
    }

    /// Answers as the API would answer the admin.
    pub async fn answer(&self, mut request: Request<Body>) -> Response<Body> {
        request.headers_mut().insert(header::AUTHORIZATION, self.authorization.clone());
        let Ok(response) = self.router.clone().oneshot(request).await;
        response
    }

    /// Whether this process runs the import. An idempotency key can lead to another's.
    pub async fn owns(&self, import: ImportId) -> sqlx::Result<bool> {
        let entry = self.ledger.transact(async |db| imports::get(db, import).await).await?;
        Ok(entry.is_some_and(|entry| entry.owner == self.ledger.owner))
    }

    /// Leaves no import open, and purges, as no coordinator stays behind to do it.
    pub async fn stop(&self) -> anyhow::Result<()> {
        owners::end_own(&self.ledger).await?;
        self.shutdown.cancel();
        let purged = purge::run(&self.ledger, &self.store, self.retention).await;
        let parting = async {
            self.services.wait().await;
            self.ledger.close().await;
        };
        let _ = tokio::time::timeout(PARTING, parting).await;
        if let Some(originals) = &self.originals {
            originals.prune(self.retention.imports)?;
        }
        Ok(purged.map(drop)?)
    }
}

/// Shows that this process lives, and looks out for those that do not.
async fn stay_present(mut presence: Presence, ledger: Ledger, poll: Duration, shutdown: Shutdown) {
    let looking = async {
        loop {
            tokio::time::sleep(poll).await;
            end_abandoned(&ledger).await;
        }
    };
    shutdown.run_until_cancelled(async { tokio::join!(presence.keep(&ledger), looking) }).await;
    // The lock goes with the connection in any case.
    let _ = presence.leave().await;
}

async fn end_abandoned(ledger: &Ledger) {
    if let Err(error) = owners::end_abandoned(ledger).await {
        tracing::warn!(error = causes(&error), "could not fail the imports of processes that have died");
    }
}
