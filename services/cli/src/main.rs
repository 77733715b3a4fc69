//! The `longshore` binary: the services, and the commands that talk to them.

mod client;
mod doctor;
mod help;
mod ready;
mod server;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::help::examples;

const EXAMPLES: &str = "\
Examples:
  longshore serve
  longshore import airports.csv --table airports
  longshore import airports.csv --table airports --dry-run
  longshore changes ID
  longshore undo ID
  longshore rejects ID --format csv > rejects.csv
  longshore target init airports --from airports.csv > airports.toml
  longshore target apply airports.toml

Commands find the server through LONGSHORE_URL and LONGSHORE_TOKEN, or --url and --token.
With no URL but a LONGSHORE_DATABASE_URL, they need no server.";

/// Bulk imports into PostgreSQL: every record lands exactly once or comes back with its line and reason
#[derive(Parser)]
#[command(name = "longshore", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Client(Box<client::Command>),
    /// Run the services: ingest, consumer and coordinator
    Serve(Box<server::ServeArgs>),
    /// Create or upgrade Longshore's own schema in the database
    #[command(after_help = examples!(
        "longshore migrate",
        "longshore migrate --database-url postgresql://app@localhost/app",
    ))]
    Migrate(Box<server::MigrateArgs>),
    /// Check the database, the broker, the stores and the targets, and say how to fix what is wrong
    Doctor(Box<doctor::DoctorArgs>),
    /// Exit 0 if a process of `serve` is ready for work, and 1 if not: a container's health check
    #[command(after_help = examples!("longshore ready", "longshore ready --listen 127.0.0.1:7481"))]
    Ready(ready::ReadyArgs),
    /// Print a shell's completions
    #[command(after_help = examples!(
        "longshore completions bash > ~/.local/share/bash-completion/completions/longshore",
        "longshore completions zsh > ~/.zfunc/_longshore",
        "longshore completions fish > ~/.config/fish/completions/longshore.fish",
    ))]
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(client::join_switch_values(std::env::args_os()));
    run(cli.command).unwrap_or_else(|error| {
        client::report(&error);
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Client(command) => return Ok(command.run().await),
            Command::Serve(args) => return Ok(server::serve(*args).await),
            Command::Doctor(args) => return doctor::run(*args).await,
            Command::Migrate(args) => server::migrate(*args).await?,
            Command::Ready(args) => ready::check(&args).await?,
            Command::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "longshore", &mut script);
                client::written(io::stdout().write_all(&script))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    });
    // A read of stdin cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flags_clash() {
        Cli::command().debug_assert();
    }
}
