//! Waiting for an import to end.

use std::time::{Duration, Instant};

use super::api::{Answer, Client};
use super::failure::{Exit, Failure};
use super::meter::ImportMeter;
use super::output::{self, note};
use super::summary;

/// Long enough to ride out a restart of ingest.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, clap::Args)]
pub struct Following {
    /// Return once the server has accepted, and print the import's id
    #[arg(long)]
    pub no_wait: bool,
    /// Print the import as JSON, and nothing else, on stdout
    #[arg(long)]
    pub json: bool,
}

/// Carries on from the server's 202.
pub async fn accepted(client: &Client, answer: Answer, following: Following) -> Result<Exit, Failure> {
    let id = answer.import.id;
    if !following.no_wait {
        note(&format!("Following import {id}"));
        return to_end(client, answer, following.json).await;
    }
    if following.json {
        output::document(&answer.json)?;
    } else {
        output::line(&id.to_string())?;
        note(&format!("Accepted. Follow it with: longshore watch {id}"));
    }
    Ok(Exit::Done)
}

/// Ctrl-C stops only the waiting.
pub async fn to_end(client: &Client, answer: Answer, json: bool) -> Result<Exit, Failure> {
    conclude(client, until(ctrl_c(), client, answer).await?, json).await
}

pub async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Shows progress, and gives the import once it has ended, unless `stop` comes first.
pub async fn until(
    stop: impl Future<Output = ()>,
    client: &Client,
    answer: Answer,
) -> Result<Option<Answer>, Failure> {
    let id = answer.import.id;
    tokio::select! {
        ended = poll(client, answer) => ended.map(Some),
        () = stop => {
            note("Stopped waiting. The import goes on.");
            note(&format!("  Watch it:  longshore watch {id}"));
            note(&format!("  Cancel it: longshore cancel {id}"));
            Ok(None)
        }
    }
}

/// Shows the outcome that `until` gave.
pub async fn conclude(client: &Client, ended: Option<Answer>, json: bool) -> Result<Exit, Failure> {
    let Some(ended) = ended else { return Ok(Exit::Interrupted) };
    summary::print(client, &ended, json).await?;
    Ok(Exit::of(&ended.import))
}

async fn poll(client: &Client, mut answer: Answer) -> Result<Answer, Failure> {
    let id = answer.import.id;
    let mut meter = ImportMeter::new();
    let mut lost_since = None;
    let peer = if client.local.is_some() { "database" } else { "server" };
    while !answer.import.status.has_ended() {
        if lost_since.is_none() {
            meter.show(&answer.import);
        }
        match client.import(id, Some(1)).await {
            Ok(newer) => {
                answer = newer;
                if lost_since.take().is_some() {
                    meter.say(&format!("The {peer} answers again."));
                }
            }
            Err(failure) => {
                // Whatever stops us from asking, the import's outcome is unknown.
                if !failure.is_passing() || lost_since.is_some_and(|at: Instant| at.elapsed() >= PATIENCE) {
                    return Err(Failure::LostImport { id, source: Box::new(failure) });
                }
                if lost_since.is_none() {
                    meter.say(&format!("The {peer} is unavailable. Trying for {} s.", PATIENCE.as_secs()));
                    lost_since = Some(Instant::now());
                }
                tokio::time::sleep(PAUSE).await;
            }
        }
    }
    Ok(answer)
}
