//! The user's own directory of originals, for commands that have no `LONGSHORE_STORE_URL`.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use store::Store;
use url::Url;

const REMEDY: &str =
    "set LONGSHORE_STORE_URL to where originals can be kept, such as file:///var/lib/longshore";

pub struct Originals(PathBuf);

impl Originals {
    /// Creates the directory, which no other user may read.
    pub fn open() -> anyhow::Result<(Self, Store)> {
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state =
            state.or_else(|| Some(std::path::absolute(std::env::home_dir()?).ok()?.join(".local/state")));
        let root = state.with_context(|| format!("there is no home directory: {REMEDY}"))?.join("longshore");
        let unusable = || format!("cannot use {}: {REMEDY}", root.display());
        let originals = root.join("originals");
        DirBuilder::new().recursive(true).mode(0o700).create(&originals).with_context(unusable)?;
        let url = Url::from_file_path(&root).ok().with_context(unusable)?;
        Ok((Self(originals), Store::open(url.as_str()).with_context(unusable)?))
    }

    /// Goes by the files' ages, as their imports may be in a database that is gone, or that another has purged.
    pub fn prune(&self, retention: Duration) -> io::Result<()> {
        for file in fs::read_dir(&self.0)?.flatten() {
            let written = file.metadata().and_then(|about| about.modified());
            if written.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > retention)) {
                match fs::remove_file(file.path()) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
