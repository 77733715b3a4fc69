//! Several processes of each role, replaced as they are stopped.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use longshore_tests::{Process, Proxy, Stack};
use rand::RngExt;
use rand::rngs::StdRng;

pub const ROLES: [&str; 7] =
    ["ingest", "ingest", "consumer", "consumer", "consumer", "coordinator", "coordinator"];

pub struct Fleet<'a> {
    pub stack: &'a Stack,
    env: &'a [(&'a str, &'a str)],
    /// One for each of `ROLES`.
    processes: [Mutex<Process>; ROLES.len()],
    /// Likewise: each process reaches the database through its own.
    pub proxies: [Proxy; ROLES.len()],
    over: AtomicBool,
}

impl<'a> Fleet<'a> {
    pub fn start(stack: &'a Stack, env: &'a [(&'a str, &'a str)]) -> Self {
        let proxies = ROLES.map(|_| Proxy::start(stack.database_url().as_str()));
        let processes = std::array::from_fn(|place| {
            Mutex::new(stack.serve(ROLES[place], &with_database(env, &proxies[place].url())))
        });
        Self { stack, env, processes, proxies, over: AtomicBool::new(false) }
    }

    /// No fault may make a process give up.
    pub fn running(&self, place: usize) -> Process {
        let process = self.processes[place].lock().unwrap().clone();
        assert_eq!(process.exit_status(), None, "a {} ended unasked:\n{}", ROLES[place], process.log());
        process
    }

    pub fn replace(&self, place: usize, stop: impl FnOnce(&Process)) {
        stop(&self.running(place));
        let url = self.proxies[place].url();
        *self.processes[place].lock().unwrap() =
            self.stack.spawn(ROLES[place], &with_database(self.env, &url));
    }

    /// Its address, unless the one drawn does not listen yet.
    pub fn an_ingest(&self, rng: &mut StdRng) -> Option<String> {
        let ingests = ROLES.iter().take_while(|role| **role == "ingest").count();
        let process = self.processes[rng.random_range(0..ingests)].lock().unwrap().clone();
        process.try_url()
    }

    /// The run is over once this is dropped, by a panic too.
    pub fn run(&self) -> impl Drop {
        struct Run<'a>(&'a AtomicBool);
        impl Drop for Run<'_> {
            fn drop(&mut self) {
                self.0.store(true, Ordering::Relaxed);
            }
        }
        Run(&self.over)
    }

    pub fn is_over(&self) -> bool {
        self.over.load(Ordering::Relaxed)
    }
}

fn with_database<'a>(env: &[(&'a str, &'a str)], url: &'a str) -> Vec<(&'a str, &'a str)> {
    [env, &[("LONGSHORE_DATABASE_URL", url)]].concat()
}
