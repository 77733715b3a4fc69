//! Seeing a new import through: on a server, or in this process, where Ctrl-C or SIGTERM cancels it.

use model::ImportId;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::api::{Answer, Client};
use super::failure::{Exit, Failure};
use super::follow::{self, Following};
use super::output::note;
use crate::server::InProcess;

pub async fn run(
    client: &Client,
    asking: impl Future<Output = Result<Answer, Failure>>,
    following: Following,
) -> Result<Exit, Failure> {
    let Some(local) = &client.local else { return follow::accepted(client, asking.await?, following).await };
    if following.no_wait {
        return Err(Failure::Usage(
            "--no-wait needs a server: with no LONGSHORE_URL the import runs in this process, and would end \
                 with it. Leave the flag out, or set LONGSHORE_URL."
                .into(),
        ));
    }
    let services = local.services().await?;
    let interrupted = interruption().map_err(|error| Failure::InProcess(error.into()))?;
    let outcome = match interrupted.run_until_cancelled(asking).await {
        Some(Ok(answer)) => {
            let id = answer.import.id;
            note(&format!("Following import {id}"));
            let stop = cancel_when(&interrupted, services, client, id);
            follow::until(stop, client, answer, following.json).await
        }
        Some(Err(failure)) => Err(failure),
        None => Err(Failure::Interrupted),
    };
    if let (Err(error), Ok(_)) = (services.stop().await, &outcome) {
        note(&format!("warning: Could not clear up; the next import will. {error:#}"));
    }
    outcome.map_err(|failure| match failure {
        Failure::LostImport { id, source } => Failure::LostDatabase { id, source },
        other => other,
    })
}

/// Returns only if the import is another process's, and so goes on.
async fn cancel_when(interrupted: &CancellationToken, services: &InProcess, client: &Client, id: ImportId) {
    interrupted.cancelled().await;
    let mut backoff = lifecycle::Backoff::default();
    loop {
        match services.owns(id).await {
            Ok(false) => return,
            // A refusal means that the import is about to end anyway.
            Ok(true) if !client.cancel(id).await.is_err_and(|failure| failure.is_passing()) => {
                return std::future::pending().await;
            }
            _ => backoff.pause().await,
        }
    }
}

/// Cancelled by the first signal. The second ends the process.
fn interruption() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let interrupted = CancellationToken::new();
    let first = interrupted.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            if first.is_cancelled() {
                std::process::exit(Exit::Interrupted as i32);
            }
            first.cancel();
            note("Stopping. Press Ctrl-C again to leave at once.");
        }
    });
    Ok(interrupted)
}
