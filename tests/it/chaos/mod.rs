//! Overlapping imports, sets and undos through random faults, compared with a model, and others beside a busy application.
//! `deploy/local/chaos` runs a long one.

mod busy;
mod clients;
mod faults;
mod files;
mod fleet;
mod journal;
mod model;
mod sets;
mod verdict;

use std::env;
use std::path::Path;
use std::time::Instant;

use longshore_tests::{BreakableServers, Stack};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use busy::application::{WRITERS, keep_writing};
use fleet::{Fleet, ROLES};

/// Every claim then succeeds and none is remembered. The run must notice.
const WITHOUT_CLAIM: &str = "
    create function forget_claim() returns trigger language plpgsql as
        $$ begin new.committed := false; return new; end $$;
    create trigger forget_claim before update on longshore.chunks for each row execute function forget_claim()";

/// Short, as they set how long a process waits on a silent connection.
const TIMEOUTS: [(&str, &str); 2] = [("LONGSHORE_WORKER_TIMEOUT", "6s"), ("LONGSHORE_API_TIMEOUT", "2s")];

fn setting(name: &str) -> Option<String> {
    env::var(format!("LONGSHORE_CHAOS_{name}")).ok()
}

#[test]
fn nothing_is_lost_doubled_or_misplaced() {
    let count = setting("FAULTS").map_or(16, |count| count.parse().unwrap());
    let seed = setting("SEED").map_or(1, |seed| seed.parse().unwrap());
    let poll = setting("POLL_INTERVAL");
    let env: Vec<_> =
        poll.iter().map(|poll| ("LONGSHORE_POLL_INTERVAL", poll.as_str())).chain(TIMEOUTS).collect();
    eprintln!("seed {seed}");

    let mut breakable = BreakableServers::start();
    let stack = Stack::migrated_on(breakable.servers.clone(), include_str!("schema.sql"));
    stack.sql(busy::SCHEMA);
    stack.sql(sets::SCHEMA);
    stack.sql(journal::SCHEMA);
    if setting("WITHOUT_CLAIM").is_some() {
        stack.sql(WITHOUT_CLAIM);
    }
    let fleet = &Fleet::start(&stack, &env);
    stack.target("workouts", include_str!("workouts.toml"));
    busy::store_targets(&stack);
    fleet.proxies.iter().for_each(|proxy| proxy.delay(busy::cycle::delay));

    let mut rng = StdRng::seed_from_u64(seed);
    let (uploads, sent, sent_sets) = std::thread::scope(|scope| {
        let run = fleet.run();
        let clients = files::LANES.map(|lane| {
            let seed = rng.random();
            scope.spawn(move || clients::keep_busy(fleet, lane, seed))
        });
        let busy_clients = busy::files::SCOPES.map(|rows| {
            let seed = rng.random();
            scope.spawn(move || busy::clients::keep_busy(fleet, rows, seed))
        });
        let sets = scope.spawn(move || sets::keep_busy(fleet, seed));
        let writers = WRITERS.map(|writer| {
            let seed = rng.random();
            scope.spawn(move || keep_writing(fleet, writer, seed))
        });
        let faults = faults::schedule(count, setting("WITHOUT_SILENCE").is_none(), &mut rng);
        eprintln!("{:?}", faults::inflict(faults, &mut rng, fleet, &mut breakable, scope));
        drop(run);
        let committed = writers.map(|writer| writer.join().unwrap());
        assert!(!committed.contains(&0), "one of the application's writers never committed: {committed:?}");
        eprintln!("the application committed {} transactions", committed.iter().sum::<u64>());
        let uploads: Vec<_> = clients.into_iter().flat_map(|client| client.join().unwrap()).collect();
        (uploads, busy_clients.map(|client| client.join().unwrap()), sets.join().unwrap())
    });
    let calm = Instant::now();
    verdict::settle(&stack);
    eprintln!("waited {:.1?} for the last imports", calm.elapsed());

    let logs = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("chaos-{seed}"));
    stack.save_logs(&logs);
    (0..ROLES.len()).for_each(|place| drop(fleet.running(place)));
    // The verdict asks an ingest that has no silent connection left in its pool.
    stack.serve("ingest", &[]);
    let mut differences = verdict::differences(&stack, &uploads);
    differences.extend(busy::verdict::differences(&stack, &sent));
    differences.extend(sets::differences(&stack, &sent_sets));
    differences.extend(journal::differences(&stack));
    assert!(differences.is_empty(), "seed {seed}, logs in {}:\n{}", logs.display(), differences.join("\n"));
}
