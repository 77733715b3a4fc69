//! A running `longshore`.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::until_some;

/// A handle: the process lives until it is stopped or its stack is dropped.
#[derive(Clone)]
pub struct Process {
    pub(crate) name: String,
    child: Arc<Mutex<Child>>,
    log: PathBuf,
}

impl Process {
    pub(crate) fn spawn(name: String, mut command: Command, log: PathBuf) -> Self {
        let file = File::create(&log).expect("the log is created");
        command.stdin(Stdio::null()).stdout(file.try_clone().expect("the log is shared")).stderr(file);
        Self { name, child: Arc::new(Mutex::new(command.spawn().expect("longshore starts"))), log }
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// All that it has printed so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Such as `http://127.0.0.1:41234`. Waits until it listens.
    pub fn url(&self) -> String {
        until_some(&format!("{} listens", self.name), || {
            let (exited, url) = (self.exit_status(), self.try_url());
            assert!(url.is_some() || exited.is_none(), "{} ended early: {exited:?}", self.name);
            url
        })
    }

    /// `None` until it listens.
    pub fn try_url(&self) -> Option<String> {
        let log = self.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let listening = lines.find(|line| line["message"] == "listening")?;
        Some(format!("http://{}", listening["address"].as_str()?))
    }

    /// `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("the process can be waited for")
    }

    #[track_caller]
    pub fn until_exit(&self) -> ExitStatus {
        until_some(&format!("{} exits", self.name), || self.exit_status())
    }

    /// Sends a signal by name, such as `TERM`, `STOP` or `CONT`.
    pub fn signal(&self, signal: &str) {
        assert!(self.try_signal(signal), "{} has already ended", self.name);
    }

    /// False if it has ended.
    pub fn try_signal(&self, signal: &str) -> bool {
        let mut child = self.child();
        // Once it has been waited for, its id may be another process's.
        if !matches!(child.try_wait(), Ok(None)) {
            return false;
        }
        let sent =
            Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, &child.id().to_string()]).status();
        assert!(sent.is_ok_and(|status| status.success()), "{signal} was not sent to {}", self.name);
        true
    }

    /// Sends SIGKILL, and waits for the end.
    pub fn kill(&self) {
        let mut child = self.child();
        if let Err(error) = child.kill().and_then(|()| child.wait()) {
            eprintln!("{} could not be killed: {error}", self.name);
        }
    }
}
