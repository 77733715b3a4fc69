//! `longshore import`.

use std::path::PathBuf;

use reqwest::header::HeaderValue;

use super::api::Connection;
use super::archive;
use super::attach::with_attachments;
use super::failure::{Exit, Failure};
use super::follow::Following;
use super::input::InputFile;
use super::new_import;
use super::options::Choices;
use super::upload::upload;

const AFTER_HELP: &str = "\
Examples:
  longshore import airports.csv --table airports
  longshore import users.csv --table users --map 'email=E-Mail Address' --max-rejects 0
  longshore import export.zip --schema public --dry-run
  cat export.ndjson | longshore import - --target workouts --param user_id=7 --json

With no LONGSHORE_URL but a LONGSHORE_DATABASE_URL, the import runs in this process, and Ctrl-C cancels it.

Exit codes:
  0  completed
  3  completed with rejects
  1  refused, failed or cancelled
  2  wrong usage
  4  lost contact: the outcome is unknown";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("destination").required(true))]
pub struct ImportArgs {
    /// The file, or - for stdin. For a set: a zip, a workbook, a folder or several paths
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The stored target to import into
    #[arg(long, value_name = "NAME", group = "destination")]
    target: Option<String>,
    /// The table to import into, with no stored target (admin only)
    #[arg(long, value_name = "NAME", group = "destination")]
    table: Option<String>,
    /// The schema to import a set into: each file goes to the table of its name (admin only)
    #[arg(long, value_name = "NAME", group = "destination")]
    schema: Option<String>,
    /// A file that records name in an attachment column, by its name without the folder; may be repeated
    #[arg(long, value_name = "PATH")]
    attach: Vec<PathBuf>,
    /// Makes the command safe to repeat: with the same key, file and options it follows the first import
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<HeaderValue>,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    connection: Connection,
}

impl ImportArgs {
    fn query(&self, filename: Option<&String>) -> Vec<(String, String)> {
        let named = [
            ("target", self.target.as_ref()),
            ("table", self.table.as_ref()),
            ("schema", self.schema.as_ref()),
            ("filename", filename),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.clone())));
        named.chain(self.choices.query()).collect()
    }
}

pub async fn run(args: ImportArgs) -> Result<Exit, Failure> {
    let input = match (&args.table, &args.files[..]) {
        (Some(_), [only]) => InputFile::open(only).await?,
        (Some(_), _) => {
            return Err(Failure::Usage(
                "--table takes one file. For several, give --schema, or a --target that is a set.".into(),
            ));
        }
        (None, paths) => archive::open(paths).await?,
    };
    let input = with_attachments(input, &args.attach).await?;
    let client = args.connection.client()?;
    let query = args.query(input.filename.as_ref());
    let uploading = upload(&client, &query, args.idempotency_key.as_ref(), input);
    new_import::run(&client, uploading, args.following).await
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::client::join_switch_values;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        args: ImportArgs,
    }

    /// The file, then the query.
    fn parsed(words: &str) -> Result<String, clap::Error> {
        let Line { args } = Line::try_parse_from(join_switch_values(words.split(' ').map(Into::into)))?;
        let pairs: Vec<_> = args.query(None).iter().map(|(name, value)| format!("{name}:{value}")).collect();
        Ok(format!("{} {}", args.files[0].display(), pairs.join(" ")))
    }

    #[test]
    fn a_switch_works_bare_or_with_a_value_and_leaves_the_file_alone() {
        for (given, value) in [("--dry-run", true), ("--dry-run=false", false), ("--dry-run false", false)] {
            let query = parsed(&format!("import {given} a.csv --table t")).unwrap();
            assert_eq!(query, format!("a.csv table:t dry_run:{value}"));
        }
    }

    #[test]
    fn values_reach_the_query_as_typed() {
        let query =
            parsed("import - --target t --max-rejects 5% --null -999 --param a=b=c --map x=Y").unwrap();
        assert_eq!(query, "- target:t max_rejects:5% null:-999 param.a:b=c map.x:Y");
    }

    #[test]
    fn there_must_be_exactly_one_destination() {
        assert!(parsed("import a.csv").is_err());
        assert!(parsed("import a.csv --table t --target t").is_err());
    }
}
