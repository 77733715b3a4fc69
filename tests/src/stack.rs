//! One test's Longshore: its own database, queues, store and processes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use reqwest::{Client, Method, RequestBuilder, Url};
use tempfile::TempDir;
use uuid::Uuid;

use crate::waiting::PATIENCE;
use crate::{Amqp, Process, Servers, Session, block_on, until};

pub const ADMIN_TOKEN: &str = "test-admin-token-5f0c2d9e7b1a48c3a6d4";
const LOGS_SHOWN: usize = 8;
const LOG_LINES_SHOWN: usize = 60;

/// Dropping it removes everything, and prints the processes' logs if the test has failed.
pub struct Stack {
    /// The database's name, and the AMQP prefix.
    pub name: String,
    pub servers: Servers,
    pub(crate) client: Client,
    directory: TempDir,
    processes: Mutex<Vec<Process>>,
}

impl Stack {
    /// An empty database on these servers: not migrated, and with nothing running.
    pub fn on(servers: Servers) -> Self {
        let name = format!("test_{}", Uuid::new_v4().simple());
        let mut admin = Session::open(&servers.database_url).expect("PostgreSQL takes connections");
        admin.sql(&format!("create database {name}"));
        // Tests speak plain HTTP, so the system's certificates need not be loaded.
        let client = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build();
        let stack = Self {
            name,
            servers,
            client: client.expect("an HTTP client is built"),
            directory: tempfile::tempdir().expect("a temporary directory is made"),
            processes: Mutex::default(),
        };
        std::fs::create_dir(stack.store()).expect("the store's directory is made");
        stack
    }

    /// A migrated database that has run `schema`, with nothing running.
    pub fn migrated(schema: &str) -> Self {
        Self::migrated_on(Servers::shared(), schema)
    }

    pub fn migrated_on(servers: Servers, schema: &str) -> Self {
        let stack = Self::on(servers);
        stack.cli(&["migrate"]).assert_code(0);
        stack.sql(schema);
        stack
    }

    /// As `migrated`, with all three roles in one process.
    pub fn start(schema: &str) -> Self {
        let stack = Self::migrated(schema);
        stack.serve("ingest,consumer,coordinator", &[]);
        stack
    }

    pub fn database_url(&self) -> Url {
        self.servers.direct_url(&self.name)
    }

    pub fn store(&self) -> PathBuf {
        self.directory.path().join("store")
    }

    /// Writes a file in the directory where commands run.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        std::fs::write(&path, content).expect("the file is written");
        path
    }

    pub fn amqp(&self) -> Amqp {
        Amqp::open(&self.servers.amqp_url, &self.name).expect("RabbitMQ takes connections")
    }

    /// The binary with this stack's server-side settings, and none from the caller's shell.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(args).current_dir(self.directory.path()).env_clear().envs([
            ("RUST_BACKTRACE", "1"),
            ("LONGSHORE_DATABASE_URL", self.servers.product_url(&self.name).as_str()),
            ("LONGSHORE_AMQP_URL", &self.servers.amqp_url),
            ("LONGSHORE_AMQP_PREFIX", &self.name),
            ("LONGSHORE_STORE_URL", &format!("file://{}", self.store().display())),
            ("LONGSHORE_ADMIN_TOKEN", ADMIN_TOKEN),
            ("LONGSHORE_LISTEN", "127.0.0.1:0"),
        ]);
        command
    }

    /// Starts `serve` with these roles, comma-separated, and does not wait for it.
    pub fn spawn(&self, roles: &str, env: &[(&str, &str)]) -> Process {
        let mut command = self.command(&["serve", "--role", roles]);
        command.envs(env.iter().copied());
        self.launch(roles, command)
    }

    /// Starts any command, and does not wait for it.
    pub fn launch(&self, name: &str, command: Command) -> Process {
        let mut processes = self.processes();
        let name = format!("{name} #{}", processes.len() + 1);
        let process = Process::spawn(name.clone(), command, self.directory.path().join(name + ".log"));
        processes.push(process.clone());
        process
    }

    /// As `spawn`, and waits until it is ready.
    pub fn serve(&self, roles: &str, env: &[(&str, &str)]) -> Process {
        let process = self.spawn(roles, env);
        let url = format!("{}/readyz", process.url());
        until(&format!("{} is ready", process.name), || {
            assert_eq!(process.exit_status(), None, "{} ended before it was ready", process.name);
            block_on(async { self.client.get(&url).send().await }).is_ok_and(|answer| answer.status() == 200)
        });
        process
    }

    /// The address of the newest ingest that still runs.
    pub fn url(&self) -> Option<String> {
        let is_ingest =
            |process: &&Process| process.name.contains("ingest") && process.exit_status().is_none();
        let ingest = self.processes().iter().rfind(is_ingest).cloned();
        ingest.map(|process| process.url())
    }

    /// Replaces a directory with the logs of every process so far.
    pub fn save_logs(&self, directory: &Path) {
        std::fs::remove_dir_all(directory).ok();
        std::fs::create_dir_all(directory).expect("the logs' directory is made");
        for process in self.processes().iter() {
            let path = directory.join(format!("{}.log", process.name));
            std::fs::write(path, process.log()).expect("the log is saved");
        }
    }

    /// A request from the admin to a chosen process.
    pub fn request_to(&self, method: Method, url: &str) -> RequestBuilder {
        self.client.request(method, url).bearer_auth(ADMIN_TOKEN)
    }

    fn processes(&self) -> MutexGuard<'_, Vec<Process>> {
        self.processes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remove_from_servers(&self) {
        let drop_database = format!("drop database {} with (force)", self.name);
        if let Err(error) =
            Session::open(&self.servers.database_url).and_then(|mut s| s.try_sql(&drop_database))
        {
            eprintln!("database {} is left behind: {error}", self.name);
        }
        if let Err(error) = Amqp::open(&self.servers.amqp_url, &self.name).and_then(|amqp| amqp.delete_all())
        {
            eprintln!("the queues of {} are left behind: {error}", self.name);
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        let processes = std::mem::take(&mut *self.processes());
        processes.iter().for_each(Process::kill);
        self.remove_from_servers();
        let panicked = processes.iter().any(|process| process.log().contains("panicked at"));
        if panicked || std::thread::panicking() {
            for (place, process) in processes.iter().enumerate() {
                let log = process.log();
                if place + LOGS_SHOWN < processes.len() && !log.contains("panicked at") {
                    continue;
                }
                let lines: Vec<_> = log.lines().collect();
                let last = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
                eprintln!("--- {} ---\n{}", process.name, last.join("\n"));
            }
        }
        assert!(!panicked || std::thread::panicking(), "a process panicked");
    }
}

fn binary() -> PathBuf {
    let beside_tests = || {
        let test = std::env::current_exe().expect("the test knows its own path");
        test.parent().and_then(Path::parent).expect("tests are built in PROFILE/deps").join("longshore")
    };
    let path = std::env::var_os("LONGSHORE_BIN").map_or_else(beside_tests, PathBuf::from);
    path.canonicalize().unwrap_or_else(|error| {
        panic!("{}: {error}. Run `cargo build --workspace`, or set LONGSHORE_BIN.", path.display())
    })
}
