//! The services that a process runs, made from its settings.

use anyhow::Context;
use broker::Broker;
use consumer::Consumer;
use coordinator::{Coordinator, Housekeeping};
use ingest::Ingest;
use ledger::Ledger;
use lifecycle::Shutdown;
use store::Store;
use store::inbox::Inbox;

use super::{Role, ServeArgs, Tuning, open_ledger};

pub struct Roles {
    pub ingest: Option<Ingest>,
    pub consumer: Option<Consumer>,
    pub coordinator: Option<Coordinator>,
}

impl Roles {
    pub fn new(args: &ServeArgs, broker: &Broker, shutdown: &Shutdown) -> anyhow::Result<Self> {
        let (url, tuning) = (&args.database.database_url, &args.tuning);
        let runs = |role| args.role.contains(&role);
        let store = args.store_url.as_deref().filter(|_| runs(Role::Ingest) || runs(Role::Coordinator));
        let store = store.map(Store::open).transpose().context("cannot use LONGSHORE_STORE_URL")?;
        let store = || {
            store.clone().context(
                "set LONGSHORE_STORE_URL to where originals are kept, such as file:///var/lib/longshore",
            )
        };

        let ingest = runs(Role::Ingest).then(|| {
            let admin_token = args.admin_token.as_deref().map(str::trim).filter(|token| !token.is_empty());
            let inbox = args.inbox_url.as_deref().filter(|url| !url.is_empty());
            let admin_token =
                admin_token.context("set LONGSHORE_ADMIN_TOKEN to a long random secret")?.to_owned();
            let ledger = open_ledger(url, "ingest", Ingest::CONNECTIONS, tuning.api_timeout)?;
            let store = store()?;
            anyhow::Ok(Ingest::new(ingest::Settings {
                inbox: inbox.map(Inbox::open).transpose().context("cannot use LONGSHORE_INBOX_URL")?,
                cors_origins: args.cors_origins.clone(),
                ..ingest_settings(tuning, admin_token, ledger, broker, store, shutdown)
            }))
        });
        let consumer = runs(Role::Consumer).then(|| {
            let connections = Consumer::connections(tuning.concurrency);
            anyhow::Ok(consumer(
                tuning,
                open_ledger(url, "consumer", connections, tuning.worker_timeout)?,
                broker,
            ))
        });
        let coordinator = runs(Role::Coordinator).then(|| {
            anyhow::Ok(Coordinator {
                ledger: open_ledger(url, "coordinator", Coordinator::CONNECTIONS, tuning.worker_timeout)?,
                broker: broker.clone(),
                poll: tuning.poll_interval,
                housekeeping: Some(Housekeeping {
                    store: store()?,
                    retention: tuning.retention(),
                    every: tuning.purge_interval,
                }),
            })
        });
        Ok(Self {
            ingest: ingest.transpose()?,
            consumer: consumer.transpose()?,
            coordinator: coordinator.transpose()?,
        })
    }
}

pub fn consumer(tuning: &Tuning, ledger: Ledger, broker: &Broker) -> Consumer {
    Consumer { ledger, broker: broker.clone(), concurrency: tuning.concurrency, ack_after: tuning.ack_after }
}

/// With no inbox, and no other origins.
pub fn ingest_settings(
    tuning: &Tuning,
    admin_token: String,
    ledger: Ledger,
    broker: &Broker,
    store: Store,
    shutdown: &Shutdown,
) -> ingest::Settings {
    ingest::Settings {
        admin_token,
        ledger,
        broker: broker.clone(),
        store,
        inbox: None,
        limits: tuning.limits(),
        retention: tuning.retention(),
        max_open_imports: tuning.max_open_imports,
        parked: tuning.parked(),
        refused: tuning.refused(),
        upload_stall: tuning.upload_timeout,
        search_budget: tuning.search_timeout,
        keep_alive: tuning.keep_alive,
        cors_origins: Vec::new(),
        poll: tuning.poll_interval,
        shutdown: shutdown.clone(),
    }
}
