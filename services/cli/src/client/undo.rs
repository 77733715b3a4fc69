//! `longshore undo`.

use std::io::{self, IsTerminal, Write};

use model::{ImportId, Status};
use reqwest::Method;
use serde::Serialize;

use super::api::{Answer, Client, Connection};
use super::failure::{Exit, Failure};
use super::follow::Following;
use super::new_import::Runner;
use super::options::DryRun;
use super::output::{escaped, note, written};
use super::summary;

const AFTER_HELP: &str = "\
Examples:
  longshore undo ID
  longshore undo ID --dry-run
  longshore undo ID --yes --max-rejects 0 --json

On a terminal it shows a dry run, and asks before it changes anything. It exits as `import` does:
3 says that some rows were left alone, and 1 also that you said no.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct UndoArgs {
    /// The import's id
    id: ImportId,
    #[command(flatten)]
    dry_run: DryRun,
    /// Take nothing back if more records than this would be left alone: a count, or a share such as 5%
    #[arg(long, value_name = "LIMIT")]
    max_rejects: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Serialize)]
struct Query<'a> {
    dry_run: Option<bool>,
    max_rejects: Option<&'a str>,
}

impl UndoArgs {
    async fn send(&self, client: &Client, is_dry_run: bool) -> Result<Answer, Failure> {
        let query = Query { dry_run: is_dry_run.then_some(true), max_rejects: self.max_rejects.as_deref() };
        client
            .answer(client.request(Method::POST, &["imports", &self.id.to_string(), "undo"]).query(&query))
            .await
    }
}

pub async fn run(args: UndoArgs) -> Result<Exit, Failure> {
    let client = args.connection.client()?;
    let runner = Runner::start(&client, args.following).await?;
    let outcome = async {
        let is_dry_run = args.dry_run.is_given();
        if let Some(terminal) = terminal().filter(|_| !args.yes && !is_dry_run)
            && let Some(exit) = objection(&runner, &client, &args, terminal).await?
        {
            note("Nothing was undone.");
            return Ok(exit);
        }
        runner.run(args.send(&client, is_dry_run)).await
    };
    runner.finish(outcome.await).await
}

/// Where a person would see a question, if one is there to answer. Stderr leaves stdout to `--json`.
fn terminal() -> Option<Box<dyn Write>> {
    match () {
        () if !io::stdin().is_terminal() => None,
        () if io::stderr().is_terminal() => Some(Box::new(io::stderr())),
        () if io::stdout().is_terminal() => Some(Box::new(io::stdout())),
        () => None,
    }
}

/// Shows a dry run and asks. Gives the way to exit, unless the answer is yes.
async fn objection(
    runner: &Runner<'_>,
    client: &Client,
    args: &UndoArgs,
    mut terminal: Box<dyn Write>,
) -> Result<Option<Exit>, Failure> {
    let Some(Answer { import, .. }) = runner.ended(runner.ask(args.send(client, true)).await?).await? else {
        return Ok(Some(Exit::Interrupted));
    };
    for text in summary::lines(client, &import, true).await {
        written(writeln!(terminal, "{}", escaped(&text)))?;
    }
    summary::print_notices(&import);
    if import.status != Status::Completed {
        return Ok(Some(Exit::Failed));
    }
    written(write!(terminal, "Undo import {}? [y/N] ", args.id).and_then(|()| terminal.flush()))?;
    let reading = tokio::task::spawn_blocking(|| io::stdin().lines().next()?.ok());
    let answer = tokio::select! {
        biased;
        () = runner.interrupted() => None,
        answer = reading => Some(answer.ok().flatten()),
    };
    Ok(match answer {
        Some(Some(word)) if ["y", "yes"].contains(&word.trim().to_lowercase().as_str()) => None,
        Some(Some(_)) => Some(Exit::Failed),
        // Neither Ctrl-C nor Ctrl-D ends the line.
        unanswered => {
            written(writeln!(terminal))?;
            Some(if unanswered.is_none() { Exit::Interrupted } else { Exit::Failed })
        }
    })
}
