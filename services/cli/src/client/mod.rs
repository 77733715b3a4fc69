//! The commands that use Longshore's API: a server's, or their own.

mod api;
mod attach;
mod control;
mod failure;
mod follow;
mod import;
mod list;
mod local;
mod meter;
mod options;
mod output;
mod rejects;
mod results;
mod source;
mod summary;
mod target;
mod token;
mod upload;

use failure::{Exit, Failure};
pub use options::join_switch_values;
pub use output::report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import a file into a table, and wait for the outcome
    Import(import::ImportArgs),
    /// Show an import as it stands
    Status(control::ShowArgs),
    /// Follow an import to its end, and exit as `import` does
    Watch(control::ShowArgs),
    /// List the records that an import rejected
    Rejects(rejects::RejectsArgs),
    /// List the values that an import with --returning gave back for each record
    Results(results::ResultsArgs),
    /// List imports, newest first
    List(list::ListArgs),
    /// Stop an import; the chunks that it has committed stay
    Cancel(control::ActArgs),
    /// Import an earlier import's file again, against today's target
    Retry(control::ActArgs),
    /// Delete the rows that an import inserted
    Remove(control::ActArgs),
    /// Delete what Longshore has kept past its retention period
    Purge(control::PurgeArgs),
    /// Manage targets, which say where records go
    Target(target::TargetArgs),
    /// Manage clients' tokens
    Token(token::TokenArgs),
}

impl Command {
    pub async fn run(self) -> Exit {
        let outcome = match self {
            Self::Import(args) => import::run(args).await,
            Self::Status(args) => control::status(args).await,
            Self::Watch(args) => control::watch(args).await,
            Self::Rejects(args) => rejects::run(args).await,
            Self::Results(args) => results::run(args).await,
            Self::List(args) => list::run(args).await,
            Self::Cancel(args) => control::cancel(args).await,
            Self::Retry(args) => control::start(args, "retry").await,
            Self::Remove(args) => control::start(args, "remove").await,
            Self::Purge(args) => control::purge(args).await,
            Self::Target(args) => target::run(args).await,
            Self::Token(args) => token::run(args).await,
        };
        outcome.unwrap_or_else(|failure: Failure| {
            let exit = failure.exit();
            report(&failure.into());
            exit
        })
    }
}
