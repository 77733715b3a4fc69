//! The commands that look at or act on imports already made.

use model::ImportId;
use model::options::text_of;
use reqwest::Method;
use serde_json::{Map, Value};

use super::api::Connection;
use super::failure::{Exit, Failure};
use super::follow::{self, Following};
use super::options::{Choices, DryRun};
use super::{new_import, output, summary};

#[derive(clap::Args)]
pub struct ShowArgs {
    /// The import's id
    id: ImportId,
    /// Print the import as JSON, and nothing else, on stdout
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct ActArgs {
    /// The import's id
    id: ImportId,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct RetryArgs {
    #[command(flatten)]
    changes: Choices,
    /// Refuse if the target is no longer at this version, such as the one that a dry run used
    #[arg(long, value_name = "N")]
    target_version: Option<u32>,
    #[command(flatten)]
    act: ActArgs,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    act: ActArgs,
}

#[derive(clap::Args)]
pub struct PurgeArgs {
    /// Print the receipt as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub async fn status(args: ShowArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    summary::print(&client, &client.import(args.id, None).await?, args.json).await?;
    Ok(Exit::Done)
}

pub async fn watch(args: ShowArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    follow::to_end(&client, client.import(args.id, None).await?, args.json).await
}

pub async fn retry(args: RetryArgs) -> Result<Exit, Failure> {
    let mut query = args.changes.query();
    query.extend(args.target_version.map(|version| ("target_version".to_owned(), version.to_string())));
    start(args.act, "retry", &query).await
}

pub async fn remove(args: RemoveArgs) -> Result<Exit, Failure> {
    let dry_run = args.dry_run.is_given().then(|| ("dry_run".to_owned(), "true".to_owned()));
    start(args.act, "remove", dry_run.as_slice()).await
}

/// Asks for a new import that is made from an earlier one, and follows it.
async fn start(args: ActArgs, action: &str, query: &[(String, String)]) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let request = client.request(Method::POST, &["imports", &args.id.to_string(), action]).query(query);
    new_import::run(&client, client.answer(request), args.following).await
}

pub async fn cancel(args: ActArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let exit = follow::accepted(&client, client.cancel(args.id).await?, args.following).await?;
    // The import has stopped, which is what was asked for.
    Ok(if exit == Exit::Interrupted { exit } else { Exit::Done })
}

pub async fn pause(args: ShowArgs) -> Result<Exit, Failure> {
    let done = format!("Paused. Chunks under way will finish. Go on with: longshore resume {}", args.id);
    switch(args, "pause", &done).await
}

pub async fn resume(args: ShowArgs) -> Result<Exit, Failure> {
    let done = format!("Resumed. Follow it with: longshore watch {}", args.id);
    switch(args, "resume", &done).await
}

async fn switch(args: ShowArgs, action: &str, done: &str) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let answer =
        client.answer(client.request(Method::POST, &["imports", &args.id.to_string(), action])).await?;
    if args.json {
        output::document(&answer.json)?;
    } else {
        output::line(done)?;
    }
    Ok(Exit::Done)
}

pub async fn purge(args: PurgeArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let receipt = client.text(client.request(Method::POST, &["purge"])).await?;
    if args.json {
        output::document(&receipt)?;
    } else {
        for (what, count) in serde_json::from_str::<Map<String, Value>>(&receipt)? {
            output::line(&format!("{}: {}", what.replace('_', " "), text_of(&count)))?;
        }
    }
    Ok(Exit::Done)
}
