//! `longshore serve`: starting the listener and the services, and draining them.

use std::process::ExitCode;

use anyhow::Context;
use axum::extract::{Request, State};
use axum::middleware::{from_fn, map_request_with_state};
use axum::serve::ListenerExt;
use broker::Broker;
use health::{Health, Pools};
use ingest::Ingest;
use lifecycle::Shutdown;
use telemetry::Collector;
use telemetry::scrape::Registry;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::database::{await_schema, open_ledger};
use super::roles::Roles;
use super::{ServeArgs, database_url, observed};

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
    let url = &args.database.database_url;
    let registry = Registry::install().context("cannot keep metrics")?;
    let broker = Broker::amqp(&args.amqp_url, &args.amqp_prefix, args.amqp_quorum)?;

    let Roles { ingest, consumer, coordinator } = Roles::new(args, &broker, shutdown)?;

    let listener = tokio::net::TcpListener::bind(args.listen).await;
    let listener = listener
        .with_context(|| format!("cannot listen on {}: choose another LONGSHORE_LISTEN", args.listen))?;
    let ledger = open_ledger(url, "health", 1, args.tuning.api_timeout)?;
    tracing::info!(address = %listener.local_addr()?, roles = ?args.role, "listening");
    database_url::warnings(url).iter().for_each(|warning| tracing::warn!("{warning}"));

    let pools = Pools {
        ingest: ingest.as_ref().map(|ingest| ingest.ledger.clone()),
        consumer: consumer.as_ref().map(|consumer| consumer.ledger.clone()),
        coordinator: coordinator.as_ref().map(|coordinator| coordinator.ledger.clone()),
        consumer_slots: consumer.as_ref().map_or(0, |consumer| consumer.concurrency.into()),
    };
    let health = Health::new(ledger.clone(), broker.clone(), pools, shutdown.clone());
    // Probes and scrapes are answered while the database is awaited. The API's requests wait for it too.
    let schema_fits = CancellationToken::new();
    let api = ingest.as_ref().map(Ingest::router).unwrap_or_default();
    let api = api.layer(map_request_with_state(schema_fits.clone(), hold));
    let router =
        health::router(health.clone(), registry.clone()).merge(api).layer(from_fn(observed::request));
    tokio::spawn(async move { registry.keep_up().await });
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let http = axum::serve(listener, router).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let mut services = JoinSet::new();
    services.spawn(async { drop(http.await) });
    await_schema(&ledger).await?;
    schema_fits.cancel();
    services.spawn(health.report());
    ingest.clone().map(|ingest| services.spawn(ingest.take_requests()));
    ingest.map(|ingest| services.spawn(ingest.run()));
    consumer.map(|consumer| services.spawn(consumer.run(shutdown.clone())));
    coordinator.map(|coordinator| services.spawn(coordinator.run(shutdown.clone())));
    Ok((broker, services))
}

async fn hold(State(released): State<CancellationToken>, request: Request) -> Request {
    released.cancelled().await;
    request
}
