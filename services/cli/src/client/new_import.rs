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
    let runner = Runner::start(client, following).await?;
    runner.finish(runner.run(asking).await).await
}

/// For one import, or for several in turn.
pub struct Runner<'a> {
    client: &'a Client,
    following: Following,
    /// With no server: the services, and whether a signal has come.
    local: Option<(&'a InProcess, CancellationToken)>,
}

impl<'a> Runner<'a> {
    pub async fn start(client: &'a Client, following: Following) -> Result<Self, Failure> {
        let Some(local) = &client.local else { return Ok(Self { client, following, local: None }) };
        if following.no_wait {
            return Err(Failure::Usage(
                "--no-wait needs a server: with no LONGSHORE_URL the import runs in this process, and would end \
                 with it. Leave the flag out, or set LONGSHORE_URL."
                    .into(),
            ));
        }
        let services = local.services().await?;
        let interrupted = interruption().map_err(|error| Failure::InProcess(error.into()))?;
        Ok(Self { client, following, local: Some((services, interrupted)) })
    }

    /// Asks for an import, follows it, and shows its outcome.
    pub async fn run(&self, asking: impl Future<Output = Result<Answer, Failure>>) -> Result<Exit, Failure> {
        let answer = self.ask(asking).await?;
        if self.local.is_none() {
            return follow::accepted(self.client, answer, self.following).await;
        }
        note(&format!("Following import {}", answer.import.id));
        follow::conclude(self.client, self.ended(answer).await?, self.following.json).await
    }

    pub async fn ask(
        &self,
        asking: impl Future<Output = Result<Answer, Failure>>,
    ) -> Result<Answer, Failure> {
        let Some((_, interrupted)) = &self.local else { return asking.await };
        interrupted.run_until_cancelled(asking).await.unwrap_or(Err(Failure::Interrupted))
    }

    /// None if the waiting was stopped.
    pub async fn ended(&self, answer: Answer) -> Result<Option<Answer>, Failure> {
        let (client, id) = (self.client, answer.import.id);
        let stop = async {
            match &self.local {
                Some((services, interrupted)) => cancel_when(interrupted, services, client, id).await,
                None => follow::ctrl_c().await,
            }
        };
        follow::until(stop, client, answer).await
    }

    pub async fn interrupted(&self) {
        match &self.local {
            Some((_, interrupted)) => interrupted.cancelled().await,
            None => follow::ctrl_c().await,
        }
    }

    /// Stops the services in this process, if there are any.
    pub async fn finish(&self, outcome: Result<Exit, Failure>) -> Result<Exit, Failure> {
        let Some((services, _)) = &self.local else { return outcome };
        if let (Err(error), Ok(_)) = (services.stop().await, &outcome) {
            note(&format!("warning: Could not clear up; the next import will. {error:#}"));
        }
        outcome.map_err(|failure| match failure {
            Failure::LostImport { id, source } => Failure::LostDatabase { id, source },
            other => other,
        })
    }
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
