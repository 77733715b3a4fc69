//! `longshore completions`.

use std::io::{self, Write};

use clap_complete::Shell;

use crate::client::written;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to print them for
    shell: Shell,
}

pub fn print(args: &CompletionsArgs, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "longshore", &mut script);
    Ok(written(io::stdout().write_all(&script))?)
}
