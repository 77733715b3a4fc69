//! The manual: its commands are run as they are written, and its links are followed.

mod backup;
mod links;
mod reference;
mod walkthroughs;

use std::path::{Path, PathBuf};
use std::process::Command;

use longshore_tests::{Outcome, Stack, in_repository};

pub struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = in_repository(path);
        Self { text: std::fs::read_to_string(&path).unwrap(), path }
    }

    fn all() -> Vec<Self> {
        let docs = std::fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
        let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        ["README.md", "CONTRIBUTING.md"].map(PathBuf::from).into_iter().chain(docs).map(Self::read).collect()
    }

    /// The text between the fenced blocks.
    fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2)
    }

    /// The fenced blocks in this language.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split("```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    /// The one block that holds these words.
    #[track_caller]
    pub fn block(&self, language: &str, words: &str) -> &str {
        let found: Vec<_> = self.blocks(language).into_iter().filter(|block| block.contains(words)).collect();
        assert_eq!(found.len(), 1, "blocks with {words:?} in {}", self.path.display());
        found[0]
    }
}

/// A reader's shell: the stack's settings, the binary and PostgreSQL's tools on `PATH`, and `examples/` at hand.
fn shell(stack: &Stack, script: &str) -> Command {
    let longshore = stack.client_command(&[]);
    let directory = longshore.get_current_dir().unwrap();
    let mut copy = Command::new("cp");
    assert!(copy.arg("-R").arg(in_repository("examples")).arg(directory).status().unwrap().success());

    let first = Path::new(longshore.get_program()).parent().map(Path::to_owned);
    let first = first.into_iter().chain(std::env::var_os("PG_BIN").map(PathBuf::from));
    let path = std::env::var_os("PATH").unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", script]).current_dir(directory).env_clear();
    bash.envs(longshore.get_envs().filter_map(|(name, value)| Some((name, value?))));
    bash.env("PATH", std::env::join_paths(first.chain(std::env::split_paths(&path))).unwrap());
    // PostgreSQL's tools know nothing of a pooler's query.
    bash.env("LONGSHORE_DATABASE_URL", stack.database_url().as_str());
    bash
}

fn run(stack: &Stack, script: &str) -> Outcome {
    Outcome::of(shell(stack, script), b"")
}
