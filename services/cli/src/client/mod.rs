//! The commands that use Longshore's API: a server's, or their own.

mod api;
mod archive;
mod attach;
mod changes;
mod control;
mod failure;
mod follow;
mod import;
mod input;
mod list;
mod local;
mod meter;
mod new_import;
mod options;
mod output;
mod rejects;
mod results;
mod summary;
mod table;
mod target;
mod token;
mod undo;
mod upload;
mod webhook;

use std::process::ExitCode;

pub use options::join_switch_values;
pub use output::{escaped, is_printable, report, written};

use crate::help::examples;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import a file into a table, or a set of files into theirs, and wait for the outcome
    Import(import::ImportArgs),
    /// Show an import as it stands
    #[command(after_help = examples!("longshore status ID", "longshore status ID --json | jq .timings_ms"))]
    Status(control::ShowArgs),
    /// Follow an import to its end, and exit as `import` does
    #[command(after_help = examples!("longshore watch ID"))]
    Watch(control::ShowArgs),
    /// List the records that an import rejected
    #[command(after_help = examples!(
        "longshore rejects ID --limit 10",
        "longshore rejects ID --format csv > rejects.csv",
        "longshore rejects ID --format zip > rejects.zip",
    ))]
    Rejects(rejects::RejectsArgs),
    /// List the values that an import with --returning gave back for each record
    #[command(after_help = examples!("longshore results ID > results.ndjson"))]
    Results(results::ResultsArgs),
    /// List the rows that an import changed, or that a dry run would, old beside new
    #[command(after_help = examples!(
        "longshore changes ID --summary",
        "longshore changes ID --action update --column price --limit 10",
        "longshore changes ID --format csv > changes.csv",
        "longshore changes ID --erase",
    ))]
    Changes(changes::ChangesArgs),
    /// Take back what an import changed, and leave alone the rows that were edited since
    Undo(undo::UndoArgs),
    /// List imports, newest first
    #[command(after_help = examples!(
        "longshore list",
        "longshore list --target airports --status failed --since 2026-01-01",
        "longshore list --search airports.csv --limit 100 --json",
    ))]
    List(list::ListArgs),
    /// Stop an import; the chunks that it has committed stay
    #[command(after_help = examples!("longshore cancel ID"))]
    Cancel(control::ActArgs),
    /// Start no more of an import's chunks until it is resumed
    #[command(after_help = examples!("longshore pause ID"))]
    Pause(control::ShowArgs),
    /// Let a paused import go on
    #[command(after_help = examples!("longshore resume ID && longshore watch ID"))]
    Resume(control::ShowArgs),
    /// Import an earlier import's file again, against today's target
    ///
    /// It keeps that import's options and params, except those that you give.
    #[command(after_help = examples!(
        "longshore retry ID",
        "longshore retry ID --encoding windows-1252",
        "longshore retry ID --dry-run=false --target-version 3"
    ))]
    Retry(control::RetryArgs),
    /// Delete the rows that an import inserted
    #[command(after_help = examples!("longshore remove ID", "longshore remove ID --dry-run"))]
    Remove(control::RemoveArgs),
    /// Delete what Longshore has kept past its retention period
    #[command(after_help = examples!("longshore purge"))]
    Purge(control::PurgeArgs),
    /// Manage targets, which say where records go
    #[command(after_help = examples!(
        "longshore target init airports > airports.toml",
        "longshore target apply airports.toml",
    ))]
    Target(target::TargetArgs),
    /// Manage clients' tokens
    #[command(after_help = examples!(
        "longshore token create acme --target airports",
        "longshore token list",
    ))]
    Token(token::TokenArgs),
    /// Manage webhooks, which tell your backend that an import has ended
    #[command(after_help = examples!("longshore webhook put app https://app.example.com/hooks/longshore", "longshore webhook list"))]
    Webhook(webhook::WebhookArgs),
}

impl Command {
    pub async fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Import(args) => import::run(args).await,
            Self::Status(args) => control::status(args).await,
            Self::Watch(args) => control::watch(args).await,
            Self::Rejects(args) => rejects::run(args).await,
            Self::Results(args) => results::run(args).await,
            Self::Changes(args) => changes::run(args).await,
            Self::Undo(args) => undo::run(args).await,
            Self::List(args) => list::run(args).await,
            Self::Cancel(args) => control::cancel(args).await,
            Self::Pause(args) => control::pause(args).await,
            Self::Resume(args) => control::resume(args).await,
            Self::Retry(args) => control::retry(args).await,
            Self::Remove(args) => control::remove(args).await,
            Self::Purge(args) => control::purge(args).await,
            Self::Target(args) => target::run(args).await,
            Self::Token(args) => token::run(args).await,
            Self::Webhook(args) => webhook::run(args).await,
        };
        let exit = outcome.unwrap_or_else(|failure| {
            let exit = failure.exit();
            report(&failure.into());
            exit
        });
        ExitCode::from(exit as u8)
    }
}
