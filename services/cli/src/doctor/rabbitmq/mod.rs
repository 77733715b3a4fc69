//! Whether RabbitMQ lets Longshore in, and takes its messages.

mod cluster;
mod node;

use broker::BrokerError;
use broker::probe::{Probe, split_urls};
use futures::future::join_all;
use lifecycle::causes;

use self::node::{Node, VARIABLE};
use super::finding::{Check, Code, Finding, Fix};
use super::quote::without_password;
use super::settings::{DoctorArgs, given};

pub async fn check(args: &DoctorArgs) -> Vec<Finding> {
    let Some(setting) = given(&args.amqp_url) else {
        return vec![Check::Broker.skipped(format!("{VARIABLE} is not set. `serve` needs it."))];
    };
    let (mut probes, mut urls) = (Vec::new(), Vec::new());
    for url in split_urls(setting) {
        match (Probe::new(url, &args.amqp_prefix, args.amqp_quorum), without_password(url)) {
            (Ok(probe), Some(url)) => {
                probes.push(probe);
                urls.push(url);
            }
            (probe, _) => return vec![unreadable(probe.err())],
        }
    }
    let node = |(probe, url)| Node { probe, url, urls: &urls, prefix: &args.amqp_prefix };
    let nodes: Vec<_> = probes.into_iter().zip(&urls).map(node).collect();
    let visits = join_all(nodes.iter().map(|node| node.visit(args.timeout))).await;
    let is_any_reached = visits.iter().any(Result::is_ok);
    let (mut findings, mut well, mut version) = (Vec::<Finding>::new(), Vec::new(), None);
    for (node, visit) in nodes.iter().zip(visits) {
        match visit {
            Err(cause) => findings.push(node.unreachable(&cause, !is_any_reached)),
            Ok(mut visit) => {
                if !visit.findings.iter().any(Finding::is_broken) {
                    well.push(node);
                }
                // The nodes of a cluster say much the same.
                visit.findings.retain(|new| findings.iter().all(|old| old.message != new.message));
                findings.extend(visit.findings);
                version = version.or(visit.version);
            }
        }
    }
    findings.extend(cluster::check(&well, args).await);
    let product = version.map_or("The broker".to_owned(), |version| format!("RabbitMQ {version}"));
    let (user, virtual_host) = (nodes[0].probe.user(), nodes[0].probe.virtual_host());
    let message = format!("{product} lets {user} use {}.* in virtual host {virtual_host}.", args.amqp_prefix);
    Check::Broker.or_ok(findings, message)
}

fn unreadable(error: Option<BrokerError>) -> Finding {
    let url = |form| {
        Fix::setting("Write it in this form, with any of / ? # @ in a part percent-encoded", VARIABLE, form)
    };
    match error {
        Some(error @ BrokerError::Prefix) => {
            let fix = Fix::setting("Choose another", "LONGSHORE_AMQP_PREFIX", "longshore");
            Check::Broker.broken(Code::InvalidPrefix, format!("{error}."), fix)
        }
        Some(error @ BrokerError::Authority { .. }) => {
            let fix = url("amqps://USER:PASSWORD@HOST:5671/%2f?cacertfile=FILE");
            Check::Broker.broken(Code::InvalidUrl, format!("{}.", causes(&error)), fix)
        }
        _ => {
            let fix = url("amqp://USER:PASSWORD@HOST:5672/%2f");
            Check::Broker.broken(Code::InvalidUrl, format!("{VARIABLE} cannot be read."), fix)
        }
    }
}
