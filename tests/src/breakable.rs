//! Servers that belong to one test, which may crash, restart and wipe them.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::{Servers, in_repository};

/// Each has been carried out by the time that [`BreakableServers::order`] returns.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    KillBroker,
    /// Kills it, and deletes all that it has stored.
    WipeBroker,
    StartBroker,
    /// A memory alarm, which blocks publishers.
    RaiseAlarm,
    ClearAlarm,
    CrashDatabase,
    StartDatabase,
    /// Crashes it, and puts a replica that has all its commits at its address. That takes no writes yet.
    FailOver,
    Promote,
}

/// Dropping it stops the servers, so make it before any stack that uses them.
pub struct BreakableServers {
    script: Child,
    answers: BufReader<ChildStdout>,
    pub servers: Servers,
}

impl BreakableServers {
    pub fn start() -> Self {
        Self::launch(None)
    }

    /// They also speak TLS, with the directory's `server.pem` and `server.key`. Gives the broker's `amqps` URL.
    pub fn start_with_tls(certificates: &Path) -> (Self, String) {
        let mut started = Self::launch(Some(certificates));
        let amqps_url = next_line(&mut started.answers);
        (started, amqps_url)
    }

    fn launch(certificates: Option<&Path>) -> Self {
        let mut command = Command::new(in_repository("deploy/local/breakable-servers"));
        let mut script = command
            .args(certificates)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the script starts");
        let mut answers = BufReader::new(script.stdout.take().expect("its output is piped"));
        let urls = next_line(&mut answers);
        let (database_url, amqp_url) = urls.split_once(' ').expect("the servers start");
        let servers =
            Servers { database_url: database_url.into(), amqp_url: amqp_url.into(), pooler_url: None };
        Self { script, answers, servers }
    }

    /// Makes the broker the first node of a cluster of three, and gives the others' URLs. Orders go to the first.
    pub fn grow_cluster(&mut self) -> [String; 2] {
        [(); 2].map(|()| self.start_another("AddBrokerNode"))
    }

    /// Starts a streaming replica of the database, and gives its URL.
    pub fn start_replica(&mut self) -> String {
        self.start_another("StartReplica")
    }

    fn start_another(&mut self, order: &str) -> String {
        let input = self.script.stdin.as_mut().expect("its input is piped");
        writeln!(input, "{order}").expect("the script takes orders");
        let url = next_line(&mut self.answers);
        assert_eq!(next_line(&mut self.answers), "done", "{order} failed");
        url
    }

    /// Runs commands, one on each line, in a shell where `rabbitmqctl` reaches this broker.
    #[track_caller]
    pub fn on_broker_host(&mut self, commands: &str) {
        let input = self.script.stdin.as_mut().expect("its input is piped");
        writeln!(input, "OnBrokerHost {}", commands.trim().replace('\n', "; "))
            .expect("the script takes orders");
        assert_eq!(next_line(&mut self.answers), "done", "{commands} failed");
    }

    #[track_caller]
    pub fn order(&mut self, order: Order) {
        let input = self.script.stdin.as_mut().expect("its input is piped");
        writeln!(input, "{order:?}").expect("the script takes orders");
        assert_eq!(next_line(&mut self.answers), "done", "{order:?} failed");
    }
}

fn next_line(answers: &mut impl BufRead) -> String {
    let mut line = String::new();
    answers.read_line(&mut line).expect("the script's output is read");
    line.trim_end().to_owned()
}

impl Drop for BreakableServers {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.script.wait().ok();
    }
}
