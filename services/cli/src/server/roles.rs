//! The services that a process runs, made from its settings.

use anyhow::Context;
use broker::{Broker, Quota};
use consumer::Consumer;
use coordinator::{Coordinator, Housekeeping};
use ingest::Ingest;
use ledger::Ledger;
use lifecycle::Shutdown;
use store::Store;
use store::inbox::Inbox;

use super::{Role, ServeArgs, Tuning, open_ledger};

#[derive(Default)]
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

        let mut roles = Self::default();
        if runs(Role::Ingest) {
            let token = args.admin_token.as_deref().map(str::trim).filter(|token| !token.is_empty());
            let token = token.context("set LONGSHORE_ADMIN_TOKEN to a long random secret")?;
            let ledger = open_ledger(url, "ingest", Ingest::CONNECTIONS, tuning.api_timeout)?;
            let mut settings = ingest_settings(tuning, token.to_owned(), ledger, broker, store()?, shutdown);
            let inbox = args.inbox_url.as_deref().filter(|url| !url.is_empty());
            settings.inbox = inbox.map(Inbox::open).transpose().context("cannot use LONGSHORE_INBOX_URL")?;
            settings.cors_origins = args.cors_origins.clone();
            settings.public_url = args.public_url.clone();
            roles.ingest = Some(Ingest::new(settings));
        }
        if runs(Role::Consumer) {
            let connections = Consumer::connections(tuning.concurrency);
            let ledger = open_ledger(url, "consumer", connections, tuning.worker_timeout)?;
            roles.consumer = Some(consumer(tuning, ledger, broker));
        }
        if runs(Role::Coordinator) {
            roles.coordinator = Some(Coordinator {
                ledger: open_ledger(url, "coordinator", Coordinator::CONNECTIONS, tuning.worker_timeout)?,
                broker: broker.clone(),
                poll: tuning.poll_interval,
                brakes: tuning.brakes(),
                housekeeping: Some(Housekeeping {
                    store: store()?,
                    retention: tuning.retention(),
                    every: tuning.purge_interval,
                }),
            });
        }
        Ok(roles)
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
        parked: Quota { requests: tuning.max_parked_requests, bytes: tuning.max_parked_bytes },
        refused: Quota { requests: tuning.max_refused_requests, bytes: tuning.max_refused_bytes },
        upload_stall: tuning.upload_timeout,
        search_budget: tuning.search_timeout,
        keep_alive: tuning.keep_alive,
        cors_origins: Vec::new(),
        public_url: None,
        poll: tuning.poll_interval,
        shutdown: shutdown.clone(),
    }
}
