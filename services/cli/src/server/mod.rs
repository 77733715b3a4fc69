//! `serve` and `migrate`: wiring the services to their settings.

mod backlog;
mod health;
mod in_process;
mod observed;
mod originals;
mod scrape;
mod settings;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use axum::extract::{Request, State};
use axum::middleware::{from_fn, map_request_with_state};
use axum::serve::ListenerExt;
use broker::Broker;
use consumer::Consumer;
use coordinator::{Coordinator, Housekeeping};
use ingest::Ingest;
use ledger::fleet::Process;
use ledger::{Ledger, schema};
use lifecycle::{Backoff, Shutdown, causes};
use store::Store;
use store::inbox::Inbox;
use tables::Fault;
use telemetry::Collector;
use telemetry::scrape::Registry;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use in_process::{InProcess, Places};
pub use settings::{MigrateArgs, Role, ServeArgs, Tuning, time};

use self::health::Health;
use self::scrape::{Pools, Scrape};

pub fn open_ledger(url: &str, name: &str, connections: u32, timeout: Duration) -> anyhow::Result<Ledger> {
    // The cause could quote the URL, and with it a password.
    let unreadable = || {
        anyhow::anyhow!(
            "LONGSHORE_DATABASE_URL cannot be read: write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
        )
    };
    anyhow::ensure!(url.starts_with("postgres"), unreadable());
    Ledger::new(url, name, connections, timeout).map_err(|_| unreadable())
}

pub async fn migrate(args: MigrateArgs) -> anyhow::Result<()> {
    let ledger = open_ledger(&args.database_url, "migrate", 1, Duration::ZERO)?;
    connect_migrated(&ledger).await?;
    eprintln!("Schema longshore is up to date.");
    Ok(())
}

async fn connect_migrated(ledger: &Ledger) -> anyhow::Result<sqlx::PgConnection> {
    let mut connection =
        ledger.connect().await.context("cannot connect to the database: check LONGSHORE_DATABASE_URL")?;
    schema::migrate(&mut connection).await.context("cannot migrate schema longshore")?;
    Ok(connection)
}

/// Whatever goes wrong is logged, so that all of its output is JSON.
pub async fn serve(args: ServeArgs) -> ExitCode {
    let collector = args.otlp_url.as_deref().filter(|url| !url.is_empty()).map(Collector::new).transpose();
    telemetry::logs::start(collector.as_ref().ok().and_then(Option::as_ref));
    let outcome = async {
        let collector = collector?;
        let outcome = run(&args).await;
        tokio::task::spawn_blocking(|| collector.map(Collector::close)).await?;
        outcome
    };
    let outcome = outcome.await.inspect_err(|error| telemetry::logs::fatal(error.as_ref()));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn run(args: &ServeArgs) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut stop_asked = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    let shutdown = Shutdown::new();
    let (broker, mut services) = tokio::select! {
        started = start(args, &shutdown) => started?,
        () = stop_asked() => return Ok(()),
    };
    tokio::select! {
        () = stop_asked() => tracing::info!("draining"),
        Some(outcome) = services.join_next() => anyhow::bail!("a service stopped by itself: {outcome:?}"),
    }
    shutdown.cancel();
    tokio::select! {
        _ = services.join_all() => broker.close().await,
        () = stop_asked() => {}
        () = tokio::time::sleep(args.tuning.drain_timeout) => tracing::warn!("work was still in flight; others will redo it"),
    }
    Ok(())
}

async fn start(args: &ServeArgs, shutdown: &Shutdown) -> anyhow::Result<(Broker, JoinSet<()>)> {
    let (url, tuning) = (&args.database.database_url, &args.tuning);
    let runs = |role| args.role.contains(&role);
    let store = args.store_url.as_deref().filter(|_| runs(Role::Ingest) || runs(Role::Coordinator));
    let store = store.map(Store::open).transpose().context("cannot use LONGSHORE_STORE_URL")?;
    let store = || {
        store
            .clone()
            .context("set LONGSHORE_STORE_URL to where originals are kept, such as file:///var/lib/longshore")
    };
    let registry = Registry::install().context("cannot keep metrics")?;
    let broker = Broker::amqp(&args.amqp_url, &args.amqp_prefix)?;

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
            ..ingest_settings(tuning, admin_token, ledger, &broker, store, shutdown)
        }))
    });
    let consumer = runs(Role::Consumer).then(|| {
        let ledger =
            open_ledger(url, "consumer", Consumer::connections(tuning.concurrency), tuning.worker_timeout)?;
        anyhow::Ok(Consumer {
            ledger,
            broker: broker.clone(),
            concurrency: tuning.concurrency,
            ack_after: tuning.ack_after,
        })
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
    let (ingest, consumer, coordinator) =
        (ingest.transpose()?, consumer.transpose()?, coordinator.transpose()?);

    let listener = tokio::net::TcpListener::bind(args.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}: choose another LONGSHORE_LISTEN", args.listen))?;
    let ledger = open_ledger(url, "health", 1, tuning.api_timeout)?;
    tracing::info!(address = %listener.local_addr()?, roles = ?args.role, "listening");

    let process = Process {
        ingest: ingest.is_some(),
        coordinator: coordinator.is_some(),
        consumer_slots: consumer.as_ref().map_or(0, |consumer| consumer.concurrency.into()),
        broker_up: false,
        host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    };
    let health = Health::new(ledger.clone(), broker.clone(), process, shutdown.clone());
    let scrape = Scrape {
        registry: registry.clone(),
        health: health.clone(),
        broker: broker.clone(),
        pools: Pools {
            ingest: ingest.as_ref().map(|ingest| ingest.ledger.clone()),
            consumer: consumer.as_ref().map(|consumer| consumer.ledger.clone()),
            coordinator: coordinator.as_ref().map(|coordinator| coordinator.ledger.clone()),
        },
        consumer_slots: consumer.as_ref().map_or(0, |consumer| consumer.concurrency.into()),
    };
    tokio::spawn(async move { registry.keep_up().await });
    // Probes and scrapes are answered while the database is awaited. The API's requests wait for it too.
    let schema_fits = CancellationToken::new();
    let api = ingest.as_ref().map(Ingest::router).unwrap_or_default();
    let api = api.layer(map_request_with_state(schema_fits.clone(), hold));
    let router = health.router().merge(scrape.router()).merge(api);
    let router = router.layer(from_fn(observed::request));
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let http = axum::serve(listener, router).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let mut services = JoinSet::new();
    services.spawn(async { drop(http.await) });
    await_schema(&ledger).await?;
    schema_fits.cancel();
    services.spawn(health.report());
    ingest.map(|ingest| services.spawn(ingest.run()));
    consumer.map(|consumer| services.spawn(consumer.run(shutdown.clone())));
    coordinator.map(|coordinator| services.spawn(coordinator.run(shutdown.clone())));
    Ok((broker, services))
}

async fn hold(State(released): State<CancellationToken>, request: Request) -> Request {
    released.cancelled().await;
    request
}

/// With no inbox, and no other origins.
fn ingest_settings(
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
        upload_stall: tuning.upload_timeout,
        search_budget: tuning.search_timeout,
        keep_alive: tuning.keep_alive,
        cors_origins: Vec::new(),
        poll: tuning.poll_interval,
        shutdown: shutdown.clone(),
    }
}

/// Waits out a database that is down, but not one that refuses the login or has another schema.
async fn await_schema(ledger: &Ledger) -> anyhow::Result<()> {
    let mut backoff = Backoff::default();
    loop {
        let checked = async { schema::check(&mut ledger.connect().await?).await };
        match checked.await {
            Err(schema::SchemaError::Database(error))
                if Fault::of(&error) == Fault::Outage && !tables::is_misconfigured(&error) =>
            {
                tracing::warn!(error = causes(&error), "waiting for the database");
                backoff.pause().await;
            }
            checked => return checked.context("cannot start"),
        }
    }
}
