//! The faults, and their seeded schedule. A sleep here is a fault's length, never a wait for an outcome.

use std::collections::BTreeMap;
use std::thread::{Scope, sleep};
use std::time::{Duration, Instant};

use longshore_tests::{BreakableServers, Message, Order, Proxy, Response, until, until_some};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use reqwest::Method;

use super::fleet::{Fleet, ROLES};
use super::verdict::open_imports;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    Terminate,
    Freeze,
    /// Long enough for leases to run out, and for the database to end the process's transactions.
    LongFreeze,
    RepeatMessages,
    RestartBroker,
    WipeBroker,
    BlockBroker,
    CrashDatabase,
    /// A crash, after which a replica answers for a while before it is promoted.
    PromoteReplica,
    /// Of every open import.
    Pause,
    /// A failover with no reset: the database loses every session, and no process is told.
    SilentFailover,
    /// One process's connections carry nothing more, while the database keeps their sessions and locks.
    Partition,
}

/// Out of 100. A broker takes several seconds to start, so its faults are few.
const WEIGHTS: [(Fault, u32); 13] = [
    (Fault::Kill, 36),
    (Fault::Terminate, 8),
    (Fault::Freeze, 20),
    (Fault::LongFreeze, 1),
    (Fault::RepeatMessages, 15),
    (Fault::RestartBroker, 2),
    (Fault::WipeBroker, 2),
    (Fault::BlockBroker, 2),
    (Fault::CrashDatabase, 6),
    (Fault::PromoteReplica, 2),
    (Fault::Pause, 3),
    (Fault::SilentFailover, 2),
    (Fault::Partition, 1),
];

/// Each fault in its share, and each quick one at least once, in a random order.
pub fn schedule(count: u32, with_silence: bool, rng: &mut StdRng) -> Vec<Fault> {
    let share = |(fault, weight): (Fault, u32)| {
        let least = u32::from(!matches!(fault, Fault::LongFreeze | Fault::Partition));
        std::iter::repeat_n(fault, (count * weight / 100).max(least) as usize)
    };
    let mut faults: Vec<_> = WEIGHTS.into_iter().flat_map(share).collect();
    faults.retain(|fault| with_silence || !matches!(fault, Fault::SilentFailover | Fault::Partition));
    faults.resize(faults.len().max(count as usize), Fault::Kill);
    faults.shuffle(rng);
    faults
}

#[derive(Debug, Default)]
pub struct Inflicted {
    pub faults: BTreeMap<Fault, u32>,
    pub with_imports_open: u32,
    pub messages_repeated: usize,
}

/// Freezes and drains overlap the faults that follow. Everything has thawed once `scope` ends.
pub fn inflict<'scope>(
    faults: Vec<Fault>,
    rng: &mut StdRng,
    fleet: &Fleet,
    breakable: &mut BreakableServers,
    scope: &'scope Scope<'scope, '_>,
) -> Inflicted {
    let (mut inflicted, mut heard, start) = (Inflicted::default(), Vec::new(), Instant::now());
    for fault in faults {
        sleep(Duration::from_millis(rng.random_range(100..800)));
        let (place, length) =
            (rng.random_range(0..ROLES.len()), Duration::from_millis(rng.random_range(200..2500)));
        let open = open_imports(fleet.stack);
        let on_process = matches!(
            fault,
            Fault::Kill | Fault::Terminate | Fault::Freeze | Fault::LongFreeze | Fault::Partition
        );
        let victim = if on_process { ROLES[place] } else { "" };
        let all = fleet.stack.count("longshore.imports");
        eprintln!("{:6.1?} {open} of {all} imports open: {fault:?} {victim}", start.elapsed());
        *inflicted.faults.entry(fault).or_default() += 1;
        inflicted.with_imports_open += u32::from(open > 0);

        let mut outage = |begin, length, end| {
            breakable.order(begin);
            sleep(length);
            breakable.order(end);
        };
        match fault {
            Fault::Kill => fleet.replace(place, |process| process.kill()),
            Fault::Terminate => fleet.replace(place, |process| process.signal("TERM")),
            Fault::Freeze | Fault::LongFreeze => {
                let process = fleet.running(place);
                process.signal("STOP");
                scope.spawn(move || {
                    sleep(if fault == Fault::Freeze { length } else { Duration::from_secs(25) });
                    process.try_signal("CONT");
                });
            }
            Fault::RepeatMessages => inflicted.messages_repeated += repeat(fleet, &mut heard, rng.random()),
            Fault::RestartBroker => outage(Order::KillBroker, Duration::ZERO, Order::StartBroker),
            Fault::WipeBroker => outage(Order::WipeBroker, Duration::ZERO, Order::StartBroker),
            Fault::BlockBroker => outage(Order::RaiseAlarm, length, Order::ClearAlarm),
            Fault::CrashDatabase => outage(Order::CrashDatabase, length, Order::StartDatabase),
            Fault::PromoteReplica => outage(Order::FailOver, length, Order::Promote),
            Fault::Pause => {
                let ids = fleet.stack.rows("select id from longshore.imports where finished_at is null");
                ids.iter().for_each(|id| insist(fleet, id, "pause"));
                sleep(length);
                ids.iter().for_each(|id| insist(fleet, id, "resume"));
            }
            Fault::SilentFailover => fleet.proxies.iter().for_each(Proxy::go_silent),
            Fault::Partition => fleet.proxies[place].freeze(),
        }
    }
    inflicted
}

/// Asks until an ingest answers. It may be too late by then.
fn insist(fleet: &Fleet, id: &str, action: &str) {
    let mut routes = StdRng::seed_from_u64(0);
    until("an ingest answers", || {
        let Some(url) = fleet.an_ingest(&mut routes) else { return false };
        let request = fleet.stack.request_to(Method::POST, &format!("{url}/v1/imports/{id}/{action}"));
        Response::try_to(request).is_ok_and(|response| matches!(response.status, 202 | 409))
    });
}

/// Delays the messages under way and sends each twice more, along with some from long ago.
fn repeat(fleet: &Fleet, heard: &mut Vec<(&'static str, Message)>, seed: u64) -> usize {
    // A wiped broker has no queues until a process declares them.
    let fresh = until_some("the queues exist", || {
        fleet.stack.amqp().overhear(&["stage", "commit", "coordinate"], Duration::from_millis(400)).ok()
    });
    let amqp = fleet.stack.amqp();
    let stale = heard.sample(&mut StdRng::seed_from_u64(seed), 10);
    let repeats: Vec<_> = fresh.iter().chain(&fresh).chain(stale).collect();
    for (queue, message) in &repeats {
        amqp.publish(queue, message);
    }
    let count = repeats.len();
    heard.extend(fresh);
    count
}
