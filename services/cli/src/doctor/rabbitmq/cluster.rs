//! Whether requests and work would outlast the loss of a node.

use broker::probe::Weakness;
use lifecycle::causes;
use tokio::time::timeout;

use super::node::{Node, ON_HOST, VARIABLE};
use crate::doctor::DoctorArgs;
use crate::doctor::finding::{Check, Code, Finding, Fix, no_answer};
use crate::doctor::quote::word;

const QUORUM: &str = "LONGSHORE_AMQP_QUORUM";

/// `nodes` are those that let Longshore in.
pub async fn check(nodes: &[&Node<'_>], args: &DoctorArgs) -> Vec<Finding> {
    let [first, others @ ..] = nodes else { return Vec::new() };
    let probes: Vec<_> = others.iter().map(|other| &other.probe).collect();
    let asking = first.probe.weaknesses(&probes, args.tuning.max_refused_requests);
    let found = match timeout(args.timeout, asking).await {
        Ok(Ok(found)) => found,
        Ok(Err(error)) => return vec![first.unreachable(&causes(&error), true)],
        Err(_) => return vec![first.unreachable(&no_answer(args.timeout), true)],
    };
    // AMQP does not tell how many nodes there are.
    let is_cluster = args.amqp_quorum || first.urls.len() > 1;
    let matters =
        |found: &Weakness| is_cluster || !matches!(found, Weakness::Classic(_) | Weakness::Undecided(_));
    found.into_iter().filter(matters).map(|weakness| judge(weakness, first, others)).collect()
}

fn judge(weakness: Weakness, first: &Node, others: &[&Node]) -> Finding {
    let on_queue = |verb, name: &str| {
        format!("rabbitmqctl {verb} -p {} {}", word(first.probe.virtual_host()), word(name))
    };
    let start_node =
        || Fix::shell("Start the node that this does not list as running", ["rabbitmqctl cluster_status"]);
    let replace = |name: &str| {
        let how = format!(
            "Run every process with {QUORUM}=true, pause the publishers, and let the queue empty. Then, on the broker's host"
        );
        Fix::shell(how, [on_queue("delete_queue", name)])
    };
    match weakness {
        Weakness::Apart(place) => {
            let (one, other) = (first.probe.node(), others[place].probe.node());
            let message =
                format!("{one} and {other} do not share queues, so processes would miss each other's work.");
            let how = "Name only one cluster's nodes, with one virtual host";
            let fix = Fix::setting(how, VARIABLE, first.url.as_str());
            Check::Broker.broken(Code::NotOneCluster, message, fix)
        }
        Weakness::RequestsDown(name) => {
            let message = format!(
                "The node that holds {name} is down. Its requests wait, and no more can be published."
            );
            Check::Broker.broken(Code::QueueDown, message, start_node())
        }
        Weakness::NodeDown(name) => {
            let message = format!("The node that holds {name} is down. Imports go on without it.");
            Check::Broker.warning(Code::QueueDown, message, start_node())
        }
        Weakness::Classic(name) => {
            let message = format!(
                "{name} is a classic queue: its requests are lost with its node's disk, and wait while that node is down."
            );
            Check::Broker.warning(Code::NotReplicated, message, replace(&name))
        }
        Weakness::Undecided(name) => {
            let message = format!(
                "{name} will be made on one node only, unless the virtual host's default type is quorum."
            );
            let fix = Fix::setting("For every process", QUORUM, "true");
            Check::Broker.warning(Code::NotReplicated, message, fix)
        }
        Weakness::Limited(name) => {
            let message = format!(
                "{name} is a quorum queue with the broker's delivery limit. A request that is delivered over and over \
                 is moved to its back, out of order, so that it is not dropped."
            );
            Check::Broker.warning(Code::DeliveryLimit, message, replace(&name))
        }
        Weakness::Full(name) => {
            let message = format!("{name} is full. Further refusals are answered and logged, but not kept.");
            let how = format!("{ON_HOST}, once you have read what you need of it");
            Check::Broker.warning(
                Code::RefusedFull,
                message,
                Fix::shell(how, [on_queue("purge_queue", &name)]),
            )
        }
    }
}
