//! Overlapping imports through random faults, compared with a model. `deploy/local/chaos` runs a long one.

mod clients;
mod faults;
mod files;
mod fleet;
mod model;
mod verdict;

use std::env;
use std::path::Path;
use std::time::Instant;

use longshore_tests::{BreakableServers, Stack};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use fleet::{Fleet, ROLES};

/// Every claim then succeeds and none is remembered. The run must notice.
const WITHOUT_CLAIM: &str = "
    create function forget_claim() returns trigger language plpgsql as
        $$ begin new.committed := false; return new; end $$;
    create trigger forget_claim before update on longshore.chunks for each row execute function forget_claim()";

fn setting(name: &str) -> Option<String> {
    env::var(format!("LONGSHORE_CHAOS_{name}")).ok()
}

#[test]
fn nothing_is_lost_or_doubled() {
    let count = setting("FAULTS").map_or(16, |count| count.parse().unwrap());
    let seed = setting("SEED").map_or(1, |seed| seed.parse().unwrap());
    let poll = setting("POLL_INTERVAL");
    let env: Vec<_> = poll.iter().map(|poll| ("LONGSHORE_POLL_INTERVAL", poll.as_str())).collect();
    eprintln!("seed {seed}");

    let mut breakable = BreakableServers::start();
    let stack = Stack::migrated_on(breakable.servers.clone(), include_str!("schema.sql"));
    if setting("WITHOUT_CLAIM").is_some() {
        stack.sql(WITHOUT_CLAIM);
    }
    let fleet = &Fleet::start(&stack, &env);
    stack.target("workouts", include_str!("workouts.toml"));

    let mut rng = StdRng::seed_from_u64(seed);
    let uploads: Vec<_> = std::thread::scope(|scope| {
        let run = fleet.run();
        let clients = files::LANES.map(|lane| {
            let seed = rng.random();
            scope.spawn(move || clients::keep_busy(fleet, lane, seed))
        });
        eprintln!("{:?}", faults::inflict(count, &mut rng, fleet, &mut breakable, scope));
        drop(run);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    let calm = Instant::now();
    verdict::settle(&stack);
    eprintln!("waited {:.1?} for the last imports", calm.elapsed());

    let logs = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("chaos-{seed}"));
    stack.save_logs(&logs);
    (0..ROLES.len()).for_each(|place| drop(fleet.running(place)));
    let differences = verdict::differences(&stack, &uploads);
    assert!(differences.is_empty(), "seed {seed}, logs in {}:\n{}", logs.display(), differences.join("\n"));
}
