//! CloudEvents and progress.

use std::collections::BTreeMap;

use longshore_tests::{Amqp, Stack, assert_counts, assert_failed, until};
use serde_json::{Value, json};

use crate::{PEOPLE, people};

/// One import's events, by sequence: they may arrive twice, and in any order.
struct Heard {
    amqp: Amqp,
    events: BTreeMap<String, Value>,
}

impl Heard {
    fn subscribe(stack: &Stack) -> Self {
        let amqp = stack.amqp();
        amqp.subscribe("heard", "import.people.*");
        Self { amqp, events: BTreeMap::new() }
    }

    fn until(&mut self, kind: &str) -> Value {
        let wanted = format!("longshore.import.{kind}");
        loop {
            if let Some(event) = self.events.values().find(|event| event["type"] == wanted) {
                return event.clone();
            }
            let message = self.amqp.take("heard");
            let event = message.json();
            let routed_as = message.routing_key.replace("import.people.", "longshore.import.");
            assert_eq!(event["type"], routed_as);
            let earlier = self.events.insert(event["sequence"].as_str().unwrap().to_owned(), event.clone());
            assert!(earlier.is_none_or(|earlier| earlier["id"] == event["id"]), "{event}");
        }
    }
}

#[test]
fn events_follow_an_import_with_its_real_progress() {
    let stack = Stack::start(PEOPLE);
    let mut heard = Heard::subscribe(&stack);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit("table=people&chunk_records=10&concurrency=1", people(40));

    gate.until_reached();
    let halfway = json!({"total": 40, "staged": 40, "committed": 20});
    until("progress shows two chunks", || stack.import(&id)["progress"] == halfway);
    assert_eq!(stack.import(&id)["status"], "committing");
    assert_eq!(stack.count("people"), 20);
    assert!(heard.until("progress")["data"]["progress"]["committed"].as_u64().unwrap() <= 20);

    drop(gate);
    let (queued, completed) = (heard.until("queued"), heard.until("completed"));
    assert_counts(&completed["data"], &[("inserted", 40)]);
    let events: Vec<_> = heard.events.values().collect();
    assert_eq!((events[0], events[events.len() - 1]), (&queued, &completed));
    assert!(events.is_sorted_by_key(|event| event["data"]["progress"]["committed"].as_u64()), "{events:?}");
    assert!(events.windows(2).all(|pair| pair[0]["id"] != pair[1]["id"]), "{events:?}");
    for event in events {
        assert_eq!(event["specversion"], "1.0");
        assert!(event["source"].is_string() && event["time"].is_string(), "{event}");
        assert!(event["subject"] == id && event["data"]["id"] == id, "{event}");
    }
}

#[test]
fn a_failure_is_announced_with_its_cause() {
    let stack = Stack::start(PEOPLE);
    let mut heard = Heard::subscribe(&stack);
    stack.submit("table=people", "id,nmae\n1,Ada\n");
    assert_failed(&heard.until("failed")["data"], &["nmae"]);
}
